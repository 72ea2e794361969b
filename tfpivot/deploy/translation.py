"""One text's translation, as the Python API gives it."""

import math
from typing import Any, NamedTuple, Self

from tfpivot.deploy.model import Answer
from tfpivot.text.flags import REFUSED, parse, refusal


class _Fields(NamedTuple):
    text: str
    score: float
    refusal: str | None  # why there is no translation; the score is then -inf


class Translation(_Fields):
    """Unpacks as `text, score, refusal`. `flags`, what a person should check, is read by name."""

    flags: tuple[str, ...]

    def __new__(
        cls, text: str, score: float, refusal: str | None = None, flags: tuple[str, ...] = ()
    ) -> Self:
        translation = super().__new__(cls, text, score, refusal)
        translation.flags = flags
        return translation

    @classmethod
    def refused(cls, reason: str) -> Self:
        return cls("", -math.inf, reason, (REFUSED,))

    @classmethod
    def of(cls, answer: Answer) -> Self:
        flags = parse(answer.flags.decode())
        return cls(answer.translation.decode(), answer.score, refusal(flags), flags)

    def _asdict(self) -> dict[str, Any]:  # type: ignore[misc]
        return {**super()._asdict(), "flags": self.flags}

    def _replace(self, **changes: Any) -> Self:  # type: ignore[misc,override]
        return type(self)(**self._asdict() | changes)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Translation) and self.flags != other.flags:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = _Fields.__hash__

    def __repr__(self) -> str:
        return f"Translation{(*self, self.flags)}"
