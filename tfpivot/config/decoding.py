"""The `decoding` section of a config. It can change after training."""

from typing import Annotated, Literal

from pydantic import Field

from tfpivot.config.section import Section


class DecodingConfig(Section):
    beam_size: Annotated[int, Field(ge=1, le=16)] | None = None
    """1 is greedy search. If unset it is 4, or more where `search` allows it."""
    length_penalty: Annotated[float, Field(ge=0, le=3)] | None = None
    """α in the score log p / ((5 + length) / 6)^α. Higher favours longer output. If unset, the run
    chooses the length on its dev pairs."""
    search: Literal["best", "fast", "reference"] = "best"
    """`best` reranks by the opposite direction, or widens the beam, where that gains on the dev
    pairs, in up to four times the time. `fast` does neither. `reference` is tf-models-official's
    beam search, which is slower and gives up later."""
