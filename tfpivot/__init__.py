"""Translators for languages with little or no parallel text. The Python API is `tfpivot.api`."""

__version__ = "0.1.0"
