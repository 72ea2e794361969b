"""Which words are forms of one another: they start alike, or have the same stem."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from tfpivot.alignment.stems import SHORTEST_STEM, Stems, letters

SAME_STEM = 0.6


class Relatives:
    def __init__(self, known: list[str], seen: Sequence[str]) -> None:
        """Finds relatives among `known`. Endings are learned from all words `seen`."""
        self._known, stems = known, Stems(seen)
        self._prefixes = CountVectorizer(analyzer=_prefixes, dtype=np.float32).fit(known)
        self._stems = CountVectorizer(analyzer=lambda word: [stems.of(word)], dtype=np.float32)
        self._known_stems = self._stems.fit_transform(known)
        self._known_prefixes = self._prefix_rows(known)

    def likeness(self, words: list[str]) -> sparse.csr_matrix:
        """[words, known words], from 0 to 1."""
        starts = self._prefix_rows(words) @ self._known_prefixes.T
        stems = SAME_STEM * self._stems.transform(words) @ self._known_stems.T
        return (starts + stems - starts.multiply(stems)).tocsr()

    def closest(self, words: list[str], least: float) -> dict[str, str]:
        """For words that have one, the known word that is likeliest another form of it."""
        if not words:
            return {}
        likeness = self.likeness(words).sorted_indices()
        best, peak = np.asarray(likeness.argmax(1))[:, 0], likeness.max(1).toarray()[:, 0]
        return {w: self._known[n] for w, n, p in zip(words, best, peak, strict=True) if p >= least}

    def _prefix_rows(self, words: list[str]) -> sparse.csr_matrix:
        lengths = np.array([len(_prefixes(word)) for word in words], np.float32)
        return sparse.diags(lengths**-0.5) @ self._prefixes.transform(words)


def _prefixes(word: str) -> list[str]:
    word = letters(word)
    return [word[:end] for end in range(SHORTEST_STEM, len(word) + 1)] or [word]
