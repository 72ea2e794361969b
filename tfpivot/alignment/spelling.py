"""Similar spelling, even across alphabets: which letter stands for which is learned too."""

import unicodedata

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

TRUSTED_LENGTH = 5
LARGEST_ALPHABET = 150  # past this, signs stand for words or syllables, not for sounds


class Spelling:
    def __init__(self, first: list[str], second: list[str]) -> None:
        self._first, self._second = list(map(_plain, first)), list(map(_plain, second))
        self._foreign = _alphabet(self._first) - _alphabet(self._second)
        self._letters: dict[int, str] | None = None

    def vectors(self, known: list[tuple[int, int]]) -> list[sparse.csr_matrix]:
        """Each side's character n-grams. `known` are pairs of words believed to translate."""
        letters = letter_map([(self._first[a], self._second[b]) for a, b in known], self._foreign)
        if letters != self._letters:
            words = [word.translate(letters) for word in self._first] + self._second
            grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), dtype=np.float32)
            # Short words are often alike by chance.
            trust = [min(1, len(word) / TRUSTED_LENGTH) if word.isalpha() else 1 for word in words]
            rows = sparse.diags(np.array(trust, np.float32) ** 0.5) @ grams.fit_transform(words)
            self._letters = letters
            self._vectors = [rows[: len(self._first)], rows[len(self._first) :]]
        return self._vectors


def letter_map(pairs: list[tuple[str, str]], foreign: set[str]) -> dict[int, str]:
    """Pairs letters that stand at like places in translations more often than chance has them.
    Pairs that then turn out to be spelt alike count for more in the next pass."""
    pairs = [(a, b) for a, b in pairs if min(len(a), len(b)) > 2]
    left, right = (sorted({letter for pair in pairs for letter in pair[side]}) for side in (0, 1))
    if not foreign or not pairs or max(len(left), len(right)) > LARGEST_ALPHABET:
        return {}
    links = []
    for a, b in pairs:
        from_start = np.arange(len(a))[:, None] - np.arange(len(b))
        closeness = 2 * (from_start == 0) + (from_start == len(a) - len(b))
        links.append((np.ix_([left.index(c) for c in a], [right.index(c) for c in b]), closeness))
    weights = np.ones(len(pairs))
    for _ in range(3):
        counts = np.zeros((len(left), len(right)))
        for (cells, closeness), weight in zip(links, weights, strict=True):
            np.add.at(counts, cells, closeness * weight)
        expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
        best = ((counts - expected) / np.sqrt(expected + 1)).argmax(1)
        letters = {ord(a): right[b] for a, b in zip(left, best, strict=True) if a in foreign}
        alike = [
            sum(map(str.__eq__, a.translate(letters), b)) / max(len(a), len(b)) for a, b in pairs
        ]
        weights = 0.05 + np.square(alike)
    return letters


def _plain(word: str) -> str:
    return (
        "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
        or word
    )


def _alphabet(words: list[str]) -> set[str]:
    """The letters in regular use: a few foreign names do not make a script shared."""
    letters, counts = np.unique(list("".join(words)), return_counts=True)
    return {
        str(c)
        for c, n in zip(letters, counts, strict=True)
        if c.isalpha() and n > len(words) / 1000
    }
