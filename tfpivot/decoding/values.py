"""The few numbers that steer the search in one direction. A run learns and stores them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tfpivot.config import DecodingConfig

MAX_OUTPUT_TOKENS = 512


class SearchValues(BaseModel):
    """The defaults serve a direction of which nothing is known."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    # An output may have `length_ratio` tokens for each source token, and `length_margin` more.
    length_ratio: float = 3.0
    length_margin: float = 10.0
    beam_size: int = 4
    length_penalty: float = 1.0

    def obeying(self, settings: DecodingConfig) -> "SearchValues":
        """With what the user has set in place of what was tuned."""
        chosen = settings.model_dump(include={"beam_size", "length_penalty"}, exclude_none=True)
        return self.model_copy(update=chosen)

    def vector(self) -> list[float]:
        """As the graph takes them, so that one trace serves every direction and every try."""
        return [float(getattr(self, name)) for name in VECTOR_FIELDS]


VECTOR_FIELDS = tuple(name for name in SearchValues.model_fields if name != "format")
