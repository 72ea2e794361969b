"""Lines that break in the middle of a sentence: how to tell them, and where they break again."""

import re
from bisect import bisect_left
from collections.abc import Sequence

import regex

from tfpivot.documents.document import Code, Piece, Role, joined

LINE_END = r"(?:\r\n|\r(?!\n)|\n)"

_SENTENCE_END = regex.compile(r"""(?r)[\p{Sentence_Terminal}…:།]["'\p{Pe}\p{Pf}\p{Pi}\s]*\Z""")
_WRAP = re.compile(r"((?<![ \t])[ \t]*[\r\n][ \t\r\n]*)")


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also end one at a form feed and the like."""
    return re.findall(rf"[^\r\n]*{LINE_END}|[^\r\n]+", text)


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.match(text) is not None


def runs_on(line: str, following: str) -> bool:
    return not ends_sentence(line) and following.lstrip()[:1].islower()


def unwrapped(text: str) -> list[Piece]:
    """Text in which a line's end means no more than a space."""
    parts = _WRAP.split(text)
    return joined(Code(part, Role.WRAP) if i % 2 else part for i, part in enumerate(parts))


def wrap_points(text: str, shares: Sequence[float]) -> list[int]:
    """The space nearest to each share of the text's length, for as long as there are spaces."""
    spaces = [match.start() for match in re.finditer(" ", text)]
    points, first = [], 0
    for number, share in enumerate(shares[: len(spaces)]):
        last = max(first, len(spaces) - len(shares) + number)  # leaves a space for each later one
        wanted = share * len(text)
        index = bisect_left(spaces, wanted, first, last)
        if index > first and wanted - spaces[index - 1] < spaces[index] - wanted:
            index -= 1
        points.append(spaces[index])
        first = index + 1
    return points
