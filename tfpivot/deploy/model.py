"""What an export on disk and an export behind a server have in common."""

from collections.abc import Container, Sequence
from typing import NamedTuple, Protocol


class Answer(NamedTuple):
    """One text's row of a signature's outputs, which bear these names."""

    translation: bytes
    score: float
    flags: bytes = b""  # words joined by commas; an export made before flags has no such output


def output_names(present: Container[str]) -> list[str]:
    """Those that an export has, in the order of `Answer`."""
    return [name for name in Answer._fields if name in present]


class Model(Protocol):
    """Answers one request, or raises `Refusal`."""

    def translate(self, signature: str, texts: Sequence[bytes]) -> list[Answer]: ...

    def alternatives(
        self, signature: str, texts: Sequence[bytes], count: int
    ) -> list[list[Answer]]: ...

    def close(self) -> None: ...
