"""How one language is written, as its own text shows: which marks are letters, and its capitals."""

from collections import Counter
from collections.abc import Mapping

import regex

from tfpivot.alignment.unspaced import UNSPACED

MARKS_THAT_MAY_BE_LETTERS = "'’`´+=:@~^·"
LEAST_SHARE_OF_WORDS = 0.01
CLITICS = 10

_LETTERS = r"\p{L}\p{M}\u200c\u200d"


def token_pattern(chunks: Mapping[str, int]) -> regex.Pattern[str]:
    """`chunks` counts what stands between spaces."""
    marks = "".join(mark for mark in MARKS_THAT_MAY_BE_LETTERS if _is_letter(mark, chunks))
    letter = rf"[[{_LETTERS}{regex.escape(marks)}]--[{UNSPACED}]]"
    patterns = [
        rf"(?:[[{UNSPACED}]&&[{_LETTERS}]]\p{{M}}*)+",
        rf"{letter}+(?:-{letter}+)*",
        r"\p{N}+(?:[.,:]\p{N}+)*",
        r"\S",
    ]
    if apostrophes := "".join(mark for mark in "'’" if mark not in marks):
        # An apostrophe goes with its short side: l'|homme, man|'s.
        patterns[:0] = [
            rf"{letter}{{1,2}}[{apostrophes}](?={letter}{{2}})",
            rf"(?<={letter})[{apostrophes}]{letter}{{1,2}}\b",
        ]
    return regex.compile("|".join(patterns), regex.V1)


class Case:
    def __init__(self, chunks: Mapping[str, int]) -> None:
        letters = Counter("".join(chunks))
        # Where the dotless ı is a letter, I is its capital, and İ is that of i.
        dotless = letters["ı"] > letters["i"] / 20
        self._down = str.maketrans("İI", "iı") if dotless else str.maketrans("İ", "i")
        self._up = str.maketrans("i", "İ") if dotless else {}
        self._never_small = {}
        if "".join(letter for letter, _ in letters.most_common(10)).isupper():
            self._never_small = {ord(self.fold(c)): c for c in letters if c.isupper()}

    def fold(self, text: str) -> str:
        return text.translate(self._down).lower()

    def capitalised(self, text: str) -> str:
        return text[:1].translate(self._up).upper() + text[1:]

    def written(self, folded: str) -> str:
        """Some scripts have small letters that nobody writes."""
        return folded.translate(self._never_small)


def _is_letter(mark: str, chunks: Mapping[str, int]) -> bool:
    """A letter stands inside many words, and unlike the apostrophe of an elision, it has no few
    favourite neighbours."""
    inside = regex.compile(rf"(\p{{LC}}++){regex.escape(mark)}(\p{{LC}}+)")
    found = [match for chunk in chunks if mark in chunk and (match := inside.search(chunk))]
    return len(found) > LEAST_SHARE_OF_WORDS * len(chunks) and all(
        sum(n for _, n in Counter(m[side].lower() for m in found).most_common(CLITICS))
        < len(found) / 2
        for side in (1, 2)
    )
