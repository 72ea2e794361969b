"""The base of every part of the config schema."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unknown keys are refused. An attribute's docstring is its entry in the config reference."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)
