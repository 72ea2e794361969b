"""A language's text as units for the lexicon: words, and parts of compounds."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import regex

from tfpivot.alignment.unspaced import UNSPACED, WordFinder
from tfpivot.alignment.writing import Case, token_pattern

WHOLE_WORD_COUNT = 6  # a word seen this often is never split
SHORTEST_PART = 4
LONGEST_COMPOUND = 40
REMEMBERED = 2**18

_UNSPACED = regex.compile(f"[{UNSPACED}]")


class Segmenter:
    """Learns from one language's text how to cut it into lower-case units and write them back."""

    def __init__(self, texts: Sequence[str]) -> None:
        chunks = Counter(chain.from_iterable(map(str.split, texts)))
        self._case, self._pattern = Case(chunks), token_pattern(chunks)
        self.fold = self._case.fold
        runs = (r for c in chunks if _UNSPACED.search(c) for r in self._pattern.findall(c))
        self._finder = WordFinder(dict.fromkeys(filter(_UNSPACED.match, runs)))
        self._tokens = lru_cache(REMEMBERED)(self._cut)
        self._units = lru_cache(REMEMBERED)(self._cut_and_split)
        self.parts = lru_cache(REMEMBERED)(self._parts)

        forms: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._glued_left: Counter[str] = Counter()
        self._glued_right: Counter[str] = Counter()
        for chunk, count in chunks.items():
            tokens = self._tokens(chunk)
            units = list(map(self.fold, tokens))
            for token, unit in zip(tokens, units, strict=True):
                forms[token] += count
                self._counts[unit] += count
            for left, right in pairwise(units):
                self._glued_left[right] += count
                if right[0].isalnum():
                    self._glued_right[left] += count
        # A first word says nothing of its usual case.
        forms -= Counter(self._tokens(c)[0] for text in texts for c in text.split(None, 1)[:1])
        self._usual = {self.fold(form): form for form, _ in reversed(forms.most_common())}
        self._capitalises = sum(text[:1].isupper() for text in texts) > len(texts) / 2
        self.mean_length = sum(map(len, texts)) / len(texts)

    def tokens(self, text: str) -> list[str]:
        return [token for chunk in text.split() for token in self._tokens(chunk)]

    def units(self, text: str) -> list[str]:
        return [unit for chunk in text.split() for unit in self._units(chunk)]

    def form(self, unit: str) -> str:
        return self._usual.get(unit) or self._case.written(unit)

    def count(self, unit: str) -> int:
        return self._counts[unit]

    def is_rare(self, unit: str) -> bool:
        return self._counts[unit] < WHOLE_WORD_COUNT

    def join(self, forms: Iterable[str]) -> str:
        pieces, glue, unspaced = [], True, False
        for form in forms:
            unit = self.fold(form)
            half = self._counts[unit] / 2
            follows_unspaced, unspaced = unspaced, bool(_UNSPACED.match(form))
            glue = glue or self._glued_left[unit] > half or (follows_unspaced and unspaced)
            pieces.append(form if glue else f" {form}")
            glue = self._glued_right[unit] > half
        text = "".join(pieces)
        return self._case.capitalised(text) if self._capitalises else text

    def _cut(self, chunk: str) -> tuple[str, ...]:
        return tuple(
            word
            for token in self._pattern.findall(chunk)
            for word in (self._finder.cut(token) if _UNSPACED.match(token) else [token])
        )

    def _cut_and_split(self, chunk: str) -> tuple[str, ...]:
        return tuple(part for token in self._tokens(chunk) for part in self.parts(self.fold(token)))

    def _parts(self, word: str) -> tuple[str, ...]:
        """A rare word as two commoner ones and up to two linking letters."""
        if not self.is_rare(word) or len(word) > LONGEST_COMPOUND:
            return (word,)
        if "-" in word[1:]:
            return tuple(part for piece in word.split("-") for part in self.parts(piece))
        best: tuple[str, ...] = (word,)
        best_count = max(self._counts[word], 2) + 0.0
        for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
            for link in range(min(2, cut - SHORTEST_PART) + 1):
                head, tail = word[: cut - link], word[cut:]
                count = math.sqrt(self._counts[head] * self._counts[tail]) / (1 + link)
                if count > best_count and word.isalpha():
                    best, best_count = (head, tail), count
        return best
