"""A direction's flag thresholds, from how the model translates the run's held-out text."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import median_abs_deviation

from tfpivot.corpus.contents import Pair
from tfpivot.text import flags
from tfpivot.text.flagging import Signals, Thresholds, length_error, raised, sureness
from tfpivot.text.language import UNSEEN_LETTER

FEWEST_SENTENCES = 10

# Shares of the held-out sentences. A person who is asked to check everything checks nothing.
ALL_FLAGS = 0.16
UNTRANSLATED = 0.08
LEAST_UNSURE = 0.08
WRONG_LANGUAGE = 0.02

USUAL_FIT_SHARE = 0.35  # other languages seldom reach this much of a language's own fit
ALWAYS_COPIED = 0.19  # a translation with so much left in the source language is always flagged
# A model that is always right has no spread, and its least sure sentences need no check.
LEAST_SPREADS = (0.15, 0.1, 0.15)
LEAST_DOUBT = 1.5  # spreads below the median
LENGTH_SPREADS, LEAST_LENGTH_ERROR = 3.5, 0.4


def learn_thresholds(signals: Signals, pairs: Sequence[Pair]) -> Thresholds:
    """Lengths are learned from the true `pairs`, or without any from the model's translations."""
    if len(signals.confidence) < FEWEST_SENTENCES:
        return Thresholds()
    sources, targets = signals.source_length, signals.output_length
    if pairs:
        sources, targets = np.array([list(map(len, pair)) for pair in pairs], np.float32).T
    ratio = float(np.median(targets / np.maximum(sources, 1)))
    # The median of an absolute error is 0.67 standard deviations.
    length_spread = np.median(length_error(sources, targets, ratio)) / 0.67
    parts = (signals.confidence, signals.source_spelling, signals.output_spelling)
    spreads = np.maximum(median_abs_deviation(parts, axis=1, scale="normal"), LEAST_SPREADS)
    thresholds = Thresholds(
        confidence_weight=1 / spreads[0],
        source_weight=1 / spreads[1],
        output_weight=1 / spreads[2],
        least_fit=min(
            np.quantile(signals.fit, WRONG_LANGUAGE), USUAL_FIT_SHARE * np.median(signals.fit)
        ),
        least_letters=(np.median(signals.letters) + UNSEEN_LETTER) / 2,
        most_rival=max(np.quantile(signals.rival, 1 - WRONG_LANGUAGE), Thresholds().most_rival),
        most_copied=min(np.quantile(signals.copied, 1 - UNTRANSLATED), ALWAYS_COPIED),
        length_ratio=ratio,
        most_length_error=max(LENGTH_SPREADS * length_spread, LEAST_LENGTH_ERROR),
    )
    thresholds = Thresholds(*map(float, thresholds))
    return thresholds._replace(least_sureness=_least_sureness(signals, thresholds))


def _least_sureness(signals: Signals, thresholds: Thresholds) -> float:
    """`unsure` takes what the other flags leave of their common share."""
    others = raised(signals, thresholds)
    del others[flags.UNSURE]
    flagged = np.any(list(others.values()), 0)
    sure = np.asarray(sureness(signals, thresholds))
    filling = np.quantile(np.where(flagged, sure.min(), sure), ALL_FLAGS)
    wanted = max(filling, np.quantile(sure, LEAST_UNSURE))
    return float(min(wanted, np.median(sure) - LEAST_DOUBT))
