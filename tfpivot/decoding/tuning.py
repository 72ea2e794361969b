"""Choosing a direction's search values on the run's own dev pairs."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from sacrebleu.metrics import BLEU, CHRF

from tfpivot.decoding.learning import REVERSE_WEIGHT
from tfpivot.decoding.searcher import VALUES, Searcher, Task
from tfpivot.decoding.values import SearchValues, chosen_values

FEWEST_PAIRS = 100  # fewer would tune by chance
MOST_PAIRS, MOST_TOKENS = 500, 5000
BREVITY_PENALTIES = (0.0, 0.25, 0.5, 1.0, 1.5, 2.5)
WIDE_BEAM = 8
REVERSE_GAIN, WIDE_GAIN = 0.2, 0.4  # of BLEU + chrF, that make each worth its time
# chrF pays for padding a translation, and a reader does not.
LONGEST, OVERLENGTH_PENALTY = 1.03, 100

Measure = Callable[[SearchValues], float]


class Option(NamedTuple):
    """A slower search, and what it must gain."""

    name: str
    value: float
    price: float


class Tuner:
    """Traced once, however many directions the searcher's network serves."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        tag = tf.TensorSpec([], tf.int32)
        signature = [tf.TensorSpec([None, None], tf.int32), Task(tag, tag, VALUES)]
        self._best = tf.function(searcher.best, signature, autograph=False)

    def tune(
        self,
        values: SearchValues,
        tags: tuple[int, int],
        source: np.ndarray,
        references: Sequence[str],
        reversible: bool = False,
    ) -> SearchValues:
        """`reversible` says that the same network was trained in the opposite direction."""
        settings = self._searcher.settings
        values = values.obeying(settings)
        if len(source) < FEWEST_PAIRS or settings.beam_size == 1 or settings.search == "reference":
            return values
        rows = _sample(source)
        source, score = source[rows], _scorer([references[row] for row in rows])

        @functools.cache
        def measure(tried: SearchValues) -> float:
            found = self._best(source, Task(*tags, tf.constant(tried.vector())))
            return score(self._searcher.target.texts(found.tokens[:, 0].numpy()))

        chosen = chosen_values(settings)
        if "brevity_penalty" not in chosen:
            values = _with_best_brevity(values, measure)
        slower: list[Option] = []
        if reversible and self._searcher.may_rerank:
            slower.append(Option("reverse_weight", REVERSE_WEIGHT, REVERSE_GAIN))
        if "beam_size" not in chosen:
            slower.append(Option("beam_size", WIDE_BEAM, WIDE_GAIN))
        return _with_the_worthwhile(values, measure, slower)


def _sample(source: np.ndarray) -> np.ndarray:
    """The same rows every time, and about the same work whatever their length."""
    rows = np.random.RandomState(0).permutation(len(source))[:MOST_PAIRS]
    within = np.searchsorted(np.count_nonzero(source[rows], axis=1).cumsum(), MOST_TOKENS)
    return rows[: max(within, FEWEST_PAIRS)]


def _scorer(references: list[str]) -> Callable[[list[str]], float]:
    metrics = BLEU(force=True, references=[references]), CHRF(references=[references])
    characters = max(sum(map(len, references)), 1)

    def score(texts: list[str]) -> float:
        overlength = max(sum(map(len, texts)) / characters - LONGEST, 0)
        quality = sum(metric.corpus_score(texts, None).score for metric in metrics)
        return quality - OVERLENGTH_PENALTY * overlength

    return score


def _with_the_worthwhile(
    values: SearchValues, measure: Measure, options: list[Option]
) -> SearchValues:
    """Every combination is tried, since reranking may gain only from a wider beam's candidates."""
    prices = {values: 0.0}
    for name, value, price in options:
        for tried, paid in list(prices.items()):
            prices.setdefault(tried.model_copy(update={name: value}), paid + price)
    return max(prices, key=lambda tried: measure(tried) - prices[tried]) if options else values


def _with_best_brevity(values: SearchValues, measure: Measure) -> SearchValues:
    """Climbs from the present value for as long as a neighbour is better."""
    tries = [values.model_copy(update={"brevity_penalty": each}) for each in BREVITY_PENALTIES]
    place = int(np.argmin(np.abs(np.array(BREVITY_PENALTIES) - values.brevity_penalty)))
    for step in (1, -1):
        while place + step in range(len(tries)):
            if measure(tries[place + step]) <= measure(tries[place]):
                break
            place += step
    return tries[place]
