"""The `decoding` section of a config. It can change after training."""

from typing import Annotated, Literal

from pydantic import Field

from tfpivot.config.section import Section


class DecodingConfig(Section):
    beam_size: Annotated[int, Field(ge=1, le=16)] = 4
    """1 is greedy search."""
    length_penalty: Annotated[float, Field(ge=0, le=3)] = 1.0
    """α in the score log p / ((5 + length) / 6)^α. Higher favours longer output."""
    search: Literal["fast", "reference"] = "fast"
    """`reference` is tf-models-official's beam search, which is slower and gives up later."""
