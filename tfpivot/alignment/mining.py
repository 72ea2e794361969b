"""Captions of the two languages that nearly translate each other, found by picture and lexicon."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from tfpivot.alignment.lexicon import Lexicon, Side, is_grammar
from tfpivot.alignment.profiles import distinct_pictures

MOST_CAPTIONS = 25_000  # a side; every one is compared with every one of the other side
BLOCK = 128
WORDS_SHARE = 0.7  # of the confidence; the rest is the pictures' likeness


class MinedPair(NamedTuple):
    first: str
    second: str
    confidence: float  # near 1 for the same words about the same picture


def mine_pairs(sides: tuple[Side, Side], lexicon: Lexicon) -> list[MinedPair]:
    """Each caption with its best match on the other side, surest first."""
    if not all(side.pictured for side in sides):
        return []
    steps = [len(side.pictured) // MOST_CAPTIONS + 1 for side in sides]
    captions = [side.pictured[::step] for side, step in zip(sides, steps, strict=True)]
    pictures = [normalize(side.pictures[::step]) for side, step in zip(sides, steps, strict=True)]
    counters = [TfidfVectorizer(analyzer=side.segmenter.units, binary=True) for side in sides]
    own, other = (c.fit_transform(texts) for c, texts in zip(counters, captions, strict=True))
    table = _table(sides, lexicon, counters[0].vocabulary_, counters[1].vocabulary_)
    own, other = (WORDS_SHARE * own @ table).astype(np.float32), other.astype(np.float32)
    distinct, numbers = distinct_pictures((1 - WORDS_SHARE) * pictures[1])

    found: dict[tuple[int, int], float] = {}
    partners, peaks = np.zeros(len(numbers), int), np.full(len(numbers), -np.inf)
    for start in range(0, own.shape[0], BLOCK):
        block = slice(start, start + BLOCK)
        scores = other @ own[block].T.toarray(order="C")
        scores += (distinct @ pictures[0][block].T)[numbers]
        for n, match in enumerate(scores.argmax(0)):
            found[start + n, match] = scores[match, n]
        best = scores.argmax(1)
        tops = scores[np.arange(len(best)), best]
        partners, peaks = np.where(tops > peaks, best + start, partners), np.maximum(tops, peaks)
    found |= {(n, match): peaks[match] for match, n in enumerate(partners)}
    pairs = {(captions[0][a], captions[1][b]): score for (a, b), score in found.items()}
    mined = (MinedPair(*pair, min(1.0, float(score))) for pair, score in pairs.items() if score > 0)
    return sorted(mined, key=lambda pair: -pair.confidence)


def _table(
    sides: tuple[Side, Side], lexicon: Lexicon, rows: dict[str, int], columns: dict[str, int]
) -> sparse.csr_matrix:
    """From 0 to 1, how well two words translate each other. Grammar says nothing of a match."""
    first, second = (side.language for side in sides)
    shares = []
    for direction, own, other in (
        ((first, second), rows, columns),
        ((second, first), columns, rows),
    ):
        table = sparse.dok_matrix((len(own), len(other)))
        for word, translations in lexicon.entries[direction].items():
            if word in own and not is_grammar(translations):
                for translation, share in translations:
                    if translation in other:
                        table[own[word], other[translation]] = share
        shares.append(table.tocsr())
    return (shares[0] + shares[1].T) / 2
