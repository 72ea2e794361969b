"""What every format gives: segments of text and inline codes, and a way to write them back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.text.flags import MEMORY


class Role(Enum):
    MARKUP = auto()  # formatting or an anchor, which is not read
    WORD = auto()  # stands in the sentence, as a variable or a piece of code does
    WRAP = auto()  # where a long line was wrapped; it counts as a space
    BREAK = auto()  # a line break that the reader sees
    BOUNDARY = auto()  # no sentence runs across it


_AS_TEXT = {Role.WRAP: " ", Role.BREAK: " ", Role.BOUNDARY: " "}


@dataclass(eq=False, slots=True)
class Code:
    """Inline markup. `native` is whatever its format needs to write it again."""

    native: Any
    role: Role = Role.MARKUP
    opens: str | None = None  # an opening code pairs with the closing code of the same name
    closes: str | None = None


Piece = str | Code


@dataclass(eq=False, slots=True)
class Segment:
    source: Sequence[Piece]
    fits: Callable[[Sequence[Piece]], bool] | None = None  # a format's own test of a translation
    target: Sequence[Piece] | None = None  # stays None if refused, or if there are no words
    flags: tuple[str, ...] = ()
    refusal: str | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(flag for flag in self.flags if flag != MEMORY)

    def filling(self) -> Sequence[Piece] | None:
        """What goes into an empty target. A source without words is its own translation."""
        return None if self.refusal else self.target or self.source


class Languages(NamedTuple):
    """What a file says of itself, as codes or names. A side that it does not name is empty."""

    source: str
    target: str
    binding: bool = True  # if not, it only settles a doubt


@dataclass
class Document:
    name: str
    segments: list[Segment]
    write: Callable[[Direction], bytes]  # once, when the segments have their targets
    languages: Sequence[Languages] = ()


def text_of(pieces: Iterable[Piece]) -> str:
    """The text without its codes."""
    return "".join([p if isinstance(p, str) else _AS_TEXT.get(p.role, "") for p in pieces])


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """With neighbouring texts as one, and no empty text."""
    result: list[Piece] = []
    texts: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
        else:
            result += ["".join(texts), piece]
            texts.clear()
    result.append("".join(texts))
    return list(filter(None, result))


def note(segments: Iterable[Segment]) -> str | None:
    """The flags of a unit's segments, for a format that has notes."""
    flags = dict.fromkeys(flag for segment in segments for flag in segment.flags)
    return f"tfpivot: {', '.join(flags)}" if flags else None
