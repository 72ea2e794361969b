"""Rows that training leaves out for their tokens: estimated at first, counted with a vocabulary."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tfpivot.text.limits import MAX_SENTENCE_TOKENS

SURELY_FITS_BYTES = 200  # a token is at least a byte; the rest is room for marks of capitals

# Letters of an alphabet or a syllabary, and spaces. Han, kana and Hangul come after U+2E80.
_NARROW = re.compile(r"[^\W\d_\u2e80-\U0010ffff]| ")

TokenCounter = Callable[[str, Sequence[str]], Sequence[int]]  # of a language's texts


def estimated_tokens(language: str, texts: Sequence[str]) -> list[int]:
    """On the high side: a token for two letters of an alphabet, and for any other character."""
    return [
        len(text) - len(_NARROW.findall(text)) // 2
        if len(text) > MAX_SENTENCE_TOKENS
        else len(text)
        for text in texts
    ]


@dataclass
class LongRows:
    """A source's training rows that could be over the limit, each as its sentences."""

    rows: list[list[tuple[str, ...]]] = field(default_factory=list)

    def consider(self, sentences: list[tuple[str, ...]]) -> None:
        for cells in sentences:
            if max(map(len, map(str.encode, cells))) > SURELY_FITS_BYTES:
                self.rows.append(sentences)
                return

    def over_limit(self, languages: tuple[str, ...], count: TokenCounter) -> tuple[int, int]:
        """How many rows are lost whole, and how many lose some of their sentences."""
        if not self.rows:
            return 0, 0
        columns = [
            count(language, [cells[column] for row in self.rows for cells in row])
            for column, language in enumerate(languages, -len(languages))
        ]
        over = (max(tokens) > MAX_SENTENCE_TOKENS for tokens in zip(*columns, strict=True))
        whole = partly = 0
        for row in self.rows:
            lost = [next(over) for _ in row]
            if all(lost):
                whole += 1
            elif any(lost):
                partly += 1
        return whole, partly
