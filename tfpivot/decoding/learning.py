"""What the training text says of a translation's length and of its repeats."""

import math

import numpy as np
import tensorflow as tf

from tfpivot.data.vocabulary import Vocabulary
from tfpivot.decoding.repeats import Repeats, measure_repeats
from tfpivot.decoding.spelling import Spelling
from tfpivot.decoding.values import SearchValues

MOST_ROWS, ROWS_AT_ONCE = 5000, 128
LENGTH_HEADROOM = 2  # times the usual length
# The shares of the training text that stay within the limits. The rest is mostly misaligned.
LENGTHS_COVERED, REPEATS_COVERED = 0.999, 0.995
LEAST_MARGIN = 10
UNTUNED_BREVITY_PENALTY = 0.5
LEAST_ROWS, MOST_STRETCH = 100, 1.25
UNPAIRED_BREVITY_PENALTY, TERSE_BREVITY_PENALTY = 0.25, 1.25
REVERSE_WEIGHT = 0.5
LEAST_EXTRA = Repeats(copies=1, span=4, times=2)


def learn_limits(
    source: np.ndarray, target: np.ndarray, vocabulary: Vocabulary, paired: bool = True
) -> SearchValues:
    """From framed, padded ids with no tag, and the target's vocabulary. Unless `paired`, the two
    are unrelated text of each language."""
    default = SearchValues()
    if not len(source) or not len(target):
        return default
    source, target = (ids[:: math.ceil(len(ids) / MOST_ROWS)] for ids in (source, target))
    sources, targets = (np.count_nonzero(ids, axis=1) for ids in (source, target))
    usual = float(targets.mean() / sources.mean())
    ratio = LENGTH_HEADROOM * usual
    if paired:
        margin = max(LEAST_MARGIN, _covering(targets - ratio * sources, LENGTHS_COVERED))
    else:
        ratio, margin = max(ratio, default.length_ratio), int(default.length_margin)

    spelling = Spelling(vocabulary.pieces())
    given = _repeats(source)
    if not paired:
        given = Repeats(*map(np.median, given))
    # The search gives the zeros of a round number their own leeway.
    found = _repeats(np.where(spelling.zeros[target], 0, target))
    letters = np.concatenate([spelling.copies(part) for part in _parts(target)])
    return SearchValues(
        length_ratio=ratio,
        length_margin=margin,
        usual_ratio=usual,
        extra_copies=max(LEAST_EXTRA.copies, _covering(found.copies - given.copies)),
        extra_span=max(LEAST_EXTRA.span, _covering(found.span - usual * given.span)),
        extra_times=max(LEAST_EXTRA.times, _covering(found.times - given.times)),
        letter_copies=max(default.letter_copies, _covering(letters)),
        # Unrelated texts say too little of the usual length to hold a translation to it.
        brevity_penalty=UNTUNED_BREVITY_PENALTY if paired else 0.0,
    )


def held_to_glosses(values: SearchValues, gloss_ratio: float) -> SearchValues:
    """For values from unrelated texts, given a gloss's tokens for each of its source's. If that is
    far more than the texts suggest, the target's is terse, and has taught the network to omit."""
    if gloss_ratio < MOST_STRETCH * values.usual_ratio:
        return values
    held = {"usual_ratio": gloss_ratio, "brevity_penalty": TERSE_BREVITY_PENALTY}
    return values.model_copy(update=held | {"reverse_weight": REVERSE_WEIGHT})


def held_to_length(values: SearchValues, source: np.ndarray, output: np.ndarray) -> SearchValues:
    """For values from unrelated texts, given some sources and their translations. If these come
    out about as long as those texts suggest, both say equally much, and the usual length holds."""
    stretch = np.count_nonzero(output) / np.count_nonzero(source) / values.usual_ratio
    if len(source) < LEAST_ROWS or not 1 / MOST_STRETCH < stretch < MOST_STRETCH:
        return values
    return values.model_copy(update={"brevity_penalty": UNPAIRED_BREVITY_PENALTY})


def _covering(numbers: np.ndarray, share: float = REPEATS_COVERED) -> int:
    return math.ceil(np.quantile(numbers, share, method="higher"))


def _parts(ids: np.ndarray) -> list[tf.Tensor]:
    parts = np.array_split(ids, math.ceil(len(ids) / ROWS_AT_ONCE))
    return [
        tf.constant(part[:, : np.count_nonzero(part, axis=1).max()], tf.int32) for part in parts
    ]


def _repeats(ids: np.ndarray) -> Repeats:
    measured = [measure_repeats(part) for part in _parts(ids)]
    return Repeats(*map(np.concatenate, zip(*measured, strict=True)))
