"""IBM Model 1 (Brown et al. 1993) on token ids, holding only the word pairs that co-occur."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

Sentences = Sequence[Sequence[int]]

FLOOR = 1e-7  # the least t(target | source) in a score, so that an unseen pair is not fatal
LINKS_PER_CHUNK = 2**20


class Ibm1:
    def __init__(self, table: sparse.csr_matrix) -> None:
        self.table = table
        """t(target | source), [source_size + 1, target_size]. The last row is NULL."""
        self._keys = _pair_keys(table)

    def log_probabilities(self, sources: Sentences, targets: Sentences) -> np.ndarray:
        """log p(target | source) = Σ_j log mean_i t(target_j | source_i), NULL among the i.

        The target's length is taken as given, so an empty target scores 0.
        """
        bitext = _Bitext(sources, targets, self.table.shape[0] - 1, self.table.shape[1])
        totals = np.zeros(len(sources))
        for links in bitext.links():
            entries = np.searchsorted(self._keys, links.keys)
            seen = entries < len(self._keys)
            seen[seen] = self._keys[entries[seen]] == links.keys[seen]
            probabilities = np.full(len(entries), FLOOR)
            probabilities[seen] = np.maximum(self.table.data[entries[seen]], FLOOR)
            means = np.add.reduceat(probabilities, links.starts) / links.counts
            np.add.at(totals, links.sentences, np.log(means))
        return totals


def train_ibm1(
    sources: Sentences, targets: Sentences, source_size: int, target_size: int, iterations: int = 5
) -> Ibm1:
    """Expectation maximisation from a uniform table. A source word never seen has an empty row."""
    bitext = _Bitext(sources, targets, source_size, target_size)
    table = bitext.cooccurrences()
    keys = _pair_keys(table)
    rows = keys // target_size
    table.data[:] = 1 / target_size
    for _ in range(iterations):
        expected = np.zeros(table.nnz)
        for links in bitext.links():
            entries = np.searchsorted(keys, links.keys)
            probabilities = table.data[entries]
            per_token = np.add.reduceat(probabilities, links.starts)
            np.add.at(expected, entries, probabilities / np.repeat(per_token, links.counts))
        table.data = expected / np.bincount(rows, weights=expected)[rows]
    return Ibm1(table)


class _Links(NamedTuple):
    """A run of target tokens, each linked to every token of its source sentence and to NULL."""

    keys: np.ndarray  # per link: source id * target_size + target id
    starts: np.ndarray  # per token: its first link
    counts: np.ndarray  # per token: how many links it has
    sentences: np.ndarray  # per token: its sentence pair


class _Bitext:
    def __init__(
        self, sources: Sentences, targets: Sentences, source_size: int, target_size: int
    ) -> None:
        if len(sources) != len(targets):
            raise ValueError(f"{len(sources)} source sentences but {len(targets)} targets")
        self.source_size, self.target_size = source_size, target_size
        ids, offsets = _flatten(sources, source_size)
        self.source_ids = np.insert(ids, offsets[1:], source_size)  # NULL ends each sentence
        self.source_offsets = offsets + np.arange(len(offsets))
        self.target_ids, self.target_offsets = _flatten(targets, target_size)

    def cooccurrences(self) -> sparse.csr_matrix:
        sources = _bags(self.source_ids, self.source_offsets, self.source_size + 1)
        targets = _bags(self.target_ids, self.target_offsets, self.target_size)
        table = (sources.T @ targets).tocsr()
        table.sort_indices()
        return table

    def links(self) -> Iterator[_Links]:
        target_lengths = np.diff(self.target_offsets)
        all_sentences = np.repeat(np.arange(len(target_lengths)), target_lengths)
        all_counts = np.diff(self.source_offsets)[all_sentences]
        chunk_of_token = np.cumsum(all_counts) // LINKS_PER_CHUNK
        first_tokens = np.flatnonzero(np.diff(chunk_of_token, prepend=-1))
        for first, last in pairwise([*first_tokens, len(all_counts)]):
            sentences, counts = all_sentences[first:last], all_counts[first:last]
            starts = np.cumsum(counts) - counts
            shifts = np.repeat(self.source_offsets[sentences] - starts, counts)
            sources = self.source_ids[np.arange(len(shifts)) + shifts]
            targets = np.repeat(self.target_ids[first:last], counts)
            yield _Links(sources * self.target_size + targets, starts, counts, sentences)


def _flatten(sentences: Sentences, size: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.cumsum([0, *map(len, sentences)])
    ids = np.fromiter(chain.from_iterable(sentences), np.int64, offsets[-1])
    if len(ids) and not 0 <= ids.min() <= ids.max() < size:
        raise ValueError(f"ids run from {ids.min()} to {ids.max()} in a vocabulary of {size}")
    return ids, offsets


def _bags(ids: np.ndarray, offsets: np.ndarray, size: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(ids)), ids, offsets), (len(offsets) - 1, size), copy=True)


def _pair_keys(table: sparse.csr_matrix) -> np.ndarray:
    """An ascending number for each stored entry, so that a binary search finds word pairs."""
    rows = np.repeat(np.arange(table.shape[0], dtype=np.int64), np.diff(table.indptr))
    return rows * table.shape[1] + table.indices
