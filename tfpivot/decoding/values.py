"""The few numbers that steer the search in one direction. A run learns and stores them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from tfpivot.config import DecodingConfig

MAX_OUTPUT_TOKENS = 512


class SearchValues(BaseModel):
    """The defaults serve a direction of which nothing is known."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1

    # Learned from the training text.
    length_ratio: float = 4.0  # the most output tokens for each source token...
    length_margin: float = 16.0  # ...and besides
    usual_ratio: float = 1.0  # output tokens for each source token, on average
    extra_copies: int = 1  # of a phrase in a row, beyond what the source has
    extra_span: int = 8  # tokens of the longest phrase that comes twice, likewise
    extra_times: int = 3  # that a pair of tokens comes anywhere, likewise
    letter_copies: int = 3  # of a few characters in a row, unless the source has more

    # Tuned on the dev pairs.
    beam_size: int = 4
    length_penalty: float = 1.0
    brevity_penalty: float = 0.0  # for each token short of the usual length
    repeat_penalty: float = 1.0  # for each token that repeats a phrase
    reverse_weight: float = 0.0  # of the opposite direction's score; 0 is no reranking

    def obeying(self, settings: DecodingConfig) -> "SearchValues":
        """With what the user has set in place of what was tuned."""
        return self.model_copy(update=chosen_values(settings))

    def vector(self) -> list[float]:
        """As the graph takes them, so that one trace serves every direction and every try."""
        return [float(getattr(self, name)) for name in VECTOR_FIELDS]


VECTOR_FIELDS = tuple(name for name in SearchValues.model_fields if name != "format")


def chosen_values(settings: DecodingConfig) -> dict[str, float]:
    """What the user's settings fix."""
    chosen: dict[str, float] = {}
    if settings.search != "best":
        chosen |= {"beam_size": SearchValues().beam_size, "reverse_weight": 0.0}
    if settings.beam_size is not None:
        chosen["beam_size"] = settings.beam_size
    if settings.length_penalty is not None:
        chosen |= {"length_penalty": settings.length_penalty, "brevity_penalty": 0.0}
    return chosen
