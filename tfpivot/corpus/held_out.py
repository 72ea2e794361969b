"""Validation sets cut from the training data, and the sentences that training must not see."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable

from tfpivot.corpus.parts import Cells, Part

PAIR_SHARE = 0.05
CAPTION_SHARE = 0.04
MOST_HELD_OUT = 500


class SentenceSet:
    """Sentences by language, compared without regard to case."""

    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._by_language: defaultdict[str, set[str]] = defaultdict(set)
        for part in parts:
            for row in part.rows:
                self.add(part.languages, part.sentences(row))

    def add(self, languages: tuple[str, ...], sentences: Cells) -> None:
        for language, sentence in zip(languages, sentences, strict=True):
            self._by_language[language].add(sentence.casefold())

    def meets(self, languages: tuple[str, ...]) -> Callable[[Cells], bool]:
        """A test of whether a row that ends in these languages holds any of the sentences."""
        columns = [
            (column, self._by_language[language])
            for column, language in enumerate(languages, -len(languages))
            if self._by_language[language]
        ]
        return lambda row: any(row[column].casefold() in known for column, known in columns)


def choose_pairs(pairs: list[Cells], seed: int) -> list[Cells]:
    """About 5% of the pairs, or none of fewer than two."""
    count = _how_many(len(pairs), PAIR_SHARE)
    chosen = heapq.nsmallest(count, pairs, key=lambda pair: _lot("\t".join(sorted(pair)), seed))
    return list(dict.fromkeys(chosen))


def choose_groups(sizes: dict[str, int], seed: int) -> set[str]:
    """Whole groups (a picture's captions) that add up to about 4% of the rows; never all groups."""
    wanted = _how_many(sum(sizes.values()), CAPTION_SHARE)
    chosen: set[str] = set()
    total = 0
    for group in heapq.nsmallest(min(wanted, len(sizes) - 1), sizes, key=lambda g: _lot(g, seed)):
        if total >= wanted or (chosen and total + sizes[group] > MOST_HELD_OUT):
            break
        chosen.add(group)
        total += sizes[group]
    return chosen


def _how_many(total: int, share: float) -> int:
    return min(MOST_HELD_OUT, max(1, round(share * total)), total - 1)


def _lot(key: str, seed: int) -> bytes:
    """Drawn from the content, so that the order of rows and files changes nothing."""
    return hashlib.blake2b(f"{seed} {key}".encode(), digest_size=8).digest()
