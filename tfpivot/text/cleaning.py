"""The one spelling in which all text enters the product."""

import re
import unicodedata

from tfpivot.text.characters import CONTROLS

_INVISIBLE = re.compile(f"[{CONTROLS}\\ud800-\\udfff]")  # and halves of surrogate pairs


def normalise(text: str) -> str:
    """NFC, with single spaces and no control characters. Zero-width joiners stay."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))
