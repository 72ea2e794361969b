"""Word links by IBM Model 1 in both directions, trained to agree (Liang, Taskar and Klein 2006).
One direction alone lets a rare word explain whatever else its sentence holds."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

Sentences = Sequence[Sequence[int]]

MOST_CELLS = 8_000_000  # source words times target words; later sentences are left out
ALONE, TOGETHER = 1, 4  # iterations
UNLINKED = 0.5  # a word's chance without a partner, as a multiple of its frequency
TENSION = 1.5  # a mild liking for the diagonal, which the words' own evidence overrules
DISCOUNT = 0.8  # about what one pair adds to a link
SMOOTHING = 0.3  # sightings added to each word, which keeps a rare one modest


class Agreement:
    def __init__(self, sources: Sentences, targets: Sentences, shape: tuple[int, int]) -> None:
        lengths = np.array([[len(a), len(b)] for a, b in zip(sources, targets, strict=True)], int)
        lengths = lengths.reshape(-1, 2)
        lengths = lengths[np.cumsum(lengths.prod(1)) <= MOST_CELLS]
        words = [
            np.fromiter(chain.from_iterable(side[: len(lengths)]), np.int64)
            for side in (sources, targets)
        ]
        places = _cells(lengths)
        # Where in its sentence each word stands, from 0 to 1.
        spots = [_spots(lengths[:, side])[places[side]] for side in (0, 1)]
        nearness = np.exp(-TENSION * np.abs(spots[0] - spots[1]))
        keys, entry = np.unique(
            words[0][places[0]] * shape[1] + words[1][places[1]], return_inverse=True
        )
        ends = np.divmod(keys, shape[1])
        self.counts = [np.bincount(w, minlength=n) for w, n in zip(words, shape, strict=True)]
        """How often each source word and each target word occurs."""

        def posteriors(expected: np.ndarray, side: int) -> np.ndarray:
            """For each cell, the chance that the other side's word explains this side's."""
            given = ends[1 - side]
            totals = np.maximum(np.bincount(given, expected)[given], self.counts[1 - side][given])
            chances = (expected / (totals + SMOOTHING)).astype(np.float32)[entry] * nearness
            sums = UNLINKED * self.counts[side][words[side]] / len(words[side])
            sums += np.bincount(places[side], chances, len(sums))
            return chances / sums.astype(np.float32)[places[side]]

        expected = np.bincount(entry).astype(float)
        for iteration in range(ALONE + TOGETHER if len(keys) else 0):
            both = posteriors(expected, 0) * posteriors(expected, 1)
            expected = np.bincount(
                entry, np.sqrt(both) if iteration < ALONE + TOGETHER - 1 else both
            )
        self.links = sparse.csr_matrix((expected, ends), shape)
        """How often each two words translate each other."""

    def chances(self) -> sparse.csr_matrix:
        """Of each word's translations, on either side of one vocabulary. A link that one pair alone
        supports is left out: it would fit that pair far better than any new one."""
        links = self.links.copy()
        links.data = np.maximum(links.data - DISCOUNT, 0)
        links.eliminate_zeros()
        forward, backward = (sparse.diags(1 / (counts + 1.0)) for counts in self.counts)
        return (forward @ links + backward @ links.T).tocsr()

    def mutual(self) -> sparse.csr_matrix:
        """From 0 to 1, and high only where each word is the other's usual translation."""
        rows, columns = (sparse.diags(1 / (counts + SMOOTHING)) for counts in self.counts)
        return (rows @ self.links.power(2) @ columns).tocsr()


def _spots(lengths: np.ndarray) -> np.ndarray:
    places = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return ((places + 0.5) / np.repeat(lengths, lengths)).astype(np.float32)


def _cells(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every source word beside every target word of its pair, as places in the two texts."""
    widths = np.repeat(lengths[:, 1], lengths[:, 0])
    first_targets = np.repeat(np.cumsum(lengths[:, 1]) - lengths[:, 1], lengths[:, 0])
    shifts = np.repeat(first_targets - (np.cumsum(widths) - widths), widths)
    return np.repeat(np.arange(len(widths)), widths), np.arange(len(shifts)) + shifts
