"""What an export on disk and an export behind a server have in common."""

from collections.abc import Sequence
from typing import Protocol

Scored = tuple[bytes, float]  # a translation in UTF-8, and its score


class Model(Protocol):
    """Answers one request, or raises `Refusal`."""

    def translate(self, signature: str, texts: Sequence[bytes]) -> list[Scored]: ...

    def alternatives(
        self, signature: str, texts: Sequence[bytes], count: int
    ) -> list[list[Scored]]: ...

    def close(self) -> None: ...
