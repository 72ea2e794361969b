"""Rows of several sentences, split by the rules that translation uses."""

import functools
from collections.abc import Callable

from tfpivot.corpus.parts import Part
from tfpivot.corpus.profiles import Profiles
from tfpivot.text.profile import Profile
from tfpivot.text.training_text import SentenceSplitter

MOST_UNEVEN = 2  # a sentence pair's ratio of lengths, against that of its row
SMOOTHING = 20  # characters; short sentences have no telling ratio

Splitter = Callable[[str], list[str]]


@functools.cache
def plain_splitter() -> Splitter:
    """It knows no language's abbreviations, and so splits a text the same way in every run."""
    return SentenceSplitter(Profile())


def find_pieces(part: Part, profiles: Profiles) -> None:
    """Fills `part.pieces`. A pair is split only if its sentences answer each other one by one."""
    if not any(len(plain_splitter()(row[0])) > 1 for row in part.rows):
        return  # and no profile has to be learned
    first, *others = (SentenceSplitter(profiles[language]) for language in part.languages)
    for row in part.rows:
        if len(sentences := first(row[0])) > 1:
            sides = [sentences, *(split(row[1]) for split in others)]
            if len(sides) == 1 or _are_aligned(*sides):
                part.pieces[row] = list(zip(*sides, strict=True))


def _are_aligned(sources: list[str], targets: list[str]) -> bool:
    if len(sources) != len(targets):
        return False
    scale = _length(sources) / _length(targets)
    ratios = (
        (len(source) + SMOOTHING) / (scale * len(target) + SMOOTHING)
        for source, target in zip(sources, targets, strict=True)
    )
    return all(1 / MOST_UNEVEN <= ratio <= MOST_UNEVEN for ratio in ratios)


def _length(sentences: list[str]) -> int:
    return sum(map(len, sentences))
