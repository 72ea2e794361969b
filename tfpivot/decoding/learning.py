"""What the training text says of a translation's length and of its repeats."""

import numpy as np

from tfpivot.data.vocabulary import Vocabulary
from tfpivot.decoding.values import SearchValues

COVERED = 0.999  # of the training pairs; the rest are mostly misaligned


def learn_limits(
    source: np.ndarray, target: np.ndarray, vocabulary: Vocabulary, paired: bool = True
) -> SearchValues:
    """From framed, padded ids with no tag, and the target's vocabulary. Unless `paired`, the two
    are unrelated text of each language."""
    default = SearchValues()
    if not paired or not len(source):
        return default
    sources, targets = (np.count_nonzero(ids, axis=1) for ids in (source, target))
    ratio = np.quantile((targets - default.length_margin) / sources, COVERED)
    return SearchValues(length_ratio=max(float(ratio), 1.5 * targets.sum() / sources.sum()))
