"""Matching two languages' words: first by what they look like, then by the company they keep."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tfpivot.alignment.matching import Budget, candidates, transport
from tfpivot.alignment.profiles import Profiles
from tfpivot.alignment.spelling import Spelling

ROUNDS = 10
FULL_ROUNDS = 2  # the last ones, over all words; the others match common words only
COMMON_WORDS = 2000
FIRST_ANCHORS, MORE_ANCHORS = 200, 120
LOOKS, CONTEXT, EMBEDDING, SPELLING, HINTS = 1.0, 1.0, 0.4, 0.6, 0.5
UNLIKE_FREQUENCY, SAME_FREQUENCY = 0.03, 0.07
FREQUENCY_SPREAD = 0.15
LEAST_FOLLOWER_SCORE = -0.05
GRAMMAR_WORDS, LEAST_GRAMMAR_RATE, VISIBLE_LIKENESS = 14, 0.06, 0.5
TELLING_WORDS = 300
# From texts that say the same things equally often to texts that do not: the less the rates
# agree, the less they pull, and the better a grammar word's partner must be.
RATE_GAPS = (0.3, 0.65)
PULL, GRAMMAR_PULL, UNMATCHED_GRAMMAR = (0.9, 0.6), (1.0, 0.85), (-0.2, 0.15)
UNMATCHED = -0.1


@dataclass
class _Anchors:
    """Mutual best matches, and each word's anchor: its own, its best match's, or -1."""

    first: np.ndarray
    second: np.ndarray
    classes: tuple[np.ndarray, np.ndarray]


@dataclass
class Matching:
    uses: sparse.csr_matrix  # of each pair of words, in a sentence
    grammar: tuple[np.ndarray, np.ndarray]  # whether each word may be left out


def match_words(
    first: Profiles, second: Profiles, hints: sparse.csr_matrix, spelling: bool
) -> Matching:
    """`hints`, from 0 to 1, are what the user's dictionary and parallel text say."""
    anchors = None
    spelt = Spelling(first.words, second.words) if spelling else None
    grammar = _grammar_words(first, second), _grammar_words(second, first)
    for number in range(ROUNDS + 1):
        most = COMMON_WORDS if number <= ROUNDS - FULL_ROUNDS else None
        shape = len(first.words[:most]), len(second.words[:most])
        scores = candidates(_similarity(first, second, anchors, hints, spelt, shape[0]), shape)
        gap = _rate_gap(first, second, anchors)
        budgets = (
            _budget(side.rates[:most], is_grammar[:most], gap)
            for side, is_grammar in zip((first, second), grammar, strict=True)
        )
        joint = transport(scores, *budgets)
        wanted = FIRST_ANCHORS + number * MORE_ANCHORS
        anchors = _choose_anchors(first, second, scores, joint if number > 1 else None, wanted)
    return Matching(joint, grammar)


def _grammar_words(own: Profiles, other: Profiles) -> np.ndarray:
    """Common words that say little about a picture, and look like no word of the other side."""
    common = np.flatnonzero(own.rates >= LEAST_GRAMMAR_RATE)
    ranked = common[np.argsort(own.visibility[common] ** 3 / own.rates[common])][:GRAMMAR_WORDS]
    is_grammar = np.zeros(len(own.words), bool)
    is_grammar[ranked] = (own.looks[ranked] @ other.looks.T).max(1) < VISIBLE_LIKENESS
    return is_grammar & ~own.is_mark


def _rate_gap(first: Profiles, second: Profiles, anchors: _Anchors | None) -> float:
    """The typical log ratio between the rates of a common word and its translation."""
    if anchors:
        common = np.maximum(anchors.first, anchors.second) < TELLING_WORDS
        if common.any():
            ratios = first.rates[anchors.first] / second.rates[anchors.second]
            return float(np.median(np.abs(np.log(ratios[common]))))
    return RATE_GAPS[0]


def _budget(rates: np.ndarray, is_grammar: np.ndarray, gap: float) -> Budget:
    pull, grammar_pull, unmatched_grammar = (
        np.interp(gap, RATE_GAPS, ends) for ends in (PULL, GRAMMAR_PULL, UNMATCHED_GRAMMAR)
    )
    return Budget(
        rates,
        np.where(is_grammar, grammar_pull, pull),
        np.where(is_grammar, unmatched_grammar, UNMATCHED),
    )


def _similarity(
    first: Profiles,
    second: Profiles,
    anchors: _Anchors | None,
    hints: sparse.csr_matrix,
    spelling: Spelling | None,
    rows: int,
) -> Callable[[slice], np.ndarray]:
    dense = [(first.looks * LOOKS, second.looks)]
    if anchors:
        dense.append(_aligned_embeddings(first, second, anchors))
        contexts = [
            side.contexts(c, len(anchors.first))
            for side, c in zip((first, second), anchors.classes, strict=True)
        ]
        own_contexts = contexts[0][:rows] * CONTEXT
    own, other = np.hstack([a[:rows] for a, _ in dense]), np.hstack([b for _, b in dense])
    # Where pictures can make the start, spelling waits: false friends would mislead it.
    letters = None
    if spelling and (anchors or not (first.looks.any() and second.looks.any())):
        known = list(zip(anchors.first, anchors.second, strict=True)) if anchors else []
        letters = spelling.vectors(known)
    frequencies = [np.log(side.counts / side.counts.sum()) for side in (first, second)]

    def block(columns: slice) -> np.ndarray:
        scores = own @ other[columns].T + HINTS * hints[:rows, columns].toarray()
        if anchors:
            scores += own_contexts @ contexts[1][columns].T.toarray(order="C")
        else:
            scores -= UNLIKE_FREQUENCY * np.abs(
                frequencies[0][:rows, None] - frequencies[1][columns]
            )
        scores += SAME_FREQUENCY * _same_frequency(first, second, rows, columns)
        if letters:
            scores += SPELLING * (letters[0][:rows] @ letters[1][columns].T).power(1.5).toarray()
        scores -= first.is_mark[:rows, None] != second.is_mark[columns]
        return scores.T

    return block


def _same_frequency(first: Profiles, second: Profiles, rows: int, columns: slice) -> np.ndarray:
    """From 0 to 1, how surely two words are equally common, which tells "three" from "four"."""
    own, other = first.counts[:rows, None], second.counts[columns]
    sentences = np.float32(first.sentence_count / second.sentence_count)
    gap = np.log(own) - np.log(other * sentences)
    variance = FREQUENCY_SPREAD**2 + 1 / own + 1 / other
    return np.exp(-gap * gap / (2 * variance)) * (FREQUENCY_SPREAD**2 / variance)


def _aligned_embeddings(
    first: Profiles, second: Profiles, anchors: _Anchors
) -> tuple[np.ndarray, np.ndarray]:
    """Rotated to agree on the anchors. Unlike shared contexts, this allows for word order."""
    agreement = first.embedding[anchors.first].T @ second.embedding[anchors.second]
    left, values, right = np.linalg.svd(agreement, full_matrices=False)
    weights = values**0.25
    return normalize(first.embedding @ left * weights) * EMBEDDING, normalize(
        second.embedding @ right.T * weights
    )


def _choose_anchors(
    first: Profiles,
    second: Profiles,
    scores: sparse.coo_matrix,
    joint: sparse.csr_matrix | None,
    wanted: int,
) -> _Anchors:
    """Without `joint`, which means little until contexts count, the scores alone decide."""
    lowest = scores.data.min() - 1
    lifted = sparse.csr_matrix((scores.data - lowest, (scores.row, scores.col)), scores.shape)
    deciding = lifted if joint is None else joint
    forward, backward = (np.asarray(deciding.argmax(axis)).ravel() for axis in (1, 0))
    rows, columns = np.arange(len(forward)), np.arange(len(backward))
    forward_score = np.asarray(lifted[rows, forward]).ravel() + lowest
    backward_score = np.asarray(lifted[backward, columns]).ravel() + lowest

    mutual = np.flatnonzero(backward[forward] == rows)
    evidence = np.log(np.minimum(first.counts[mutual], second.counts[forward[mutual]]))
    chosen = mutual[np.argsort(-(forward_score[mutual] + 0.02 * evidence), kind="stable")][:wanted]
    own, other = np.full(len(first.words), -1), np.full(len(second.words), -1)
    own[chosen] = other[forward[chosen]] = np.arange(len(chosen))
    if joint is not None:
        rows = rows[(own[rows] < 0) & (forward_score > LEAST_FOLLOWER_SCORE)]
        columns = columns[(other[columns] < 0) & (backward_score > LEAST_FOLLOWER_SCORE)]
        own[rows], other[columns] = other[forward[rows]], own[backward[columns]]
    return _Anchors(chosen, forward[chosen], (own, other))
