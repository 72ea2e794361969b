"""From similarities to a soft matching of two vocabularies, never holding words × words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

CANDIDATES = 24
BLOCK_CELLS = 4_000_000
NEIGHBOURS = 5
TEMPERATURE = 0.04


class Budget(NamedTuple):
    """How often each of one language's words is to be used, and how strictly."""

    rates: np.ndarray
    pull: np.ndarray  # at 1, a word is used exactly at its rate; at 0, the rate means nothing
    unmatched_score: np.ndarray  # a pair that scores less is no better than no partner


def candidates(
    similarity: Callable[[slice], np.ndarray], shape: tuple[int, int]
) -> sparse.coo_matrix:
    """Each word's best few partners, from either side, scored by CSLS: similarity less that of
    both words' nearest neighbours, so that a word like everything matches nothing.

    `similarity` gives a block of columns, transposed.
    """
    rows, columns = shape
    block = max(1, BLOCK_CELLS // rows)
    by_column, row_scores, row_columns = (
        [],
        np.zeros((rows, 0), np.float32),
        np.zeros((rows, 0), int),
    )
    for start in range(0, columns, block):
        scores = similarity(slice(start, min(start + block, columns)))
        by_column.append(_best(scores))
        new_scores, new_columns = _best(scores.T)
        row_scores, places = _best(np.hstack([row_scores, new_scores]))
        row_columns = np.take_along_axis(np.hstack([row_columns, new_columns + start]), places, 1)
    column_scores, column_rows = map(np.vstack, zip(*by_column, strict=True))

    keys = np.concatenate(
        [
            (np.arange(rows)[:, None] * columns + row_columns).ravel(),
            (column_rows * columns + np.arange(columns)[:, None]).ravel(),
        ]
    )
    keys, first = np.unique(keys, return_index=True)
    row, column = np.divmod(keys, columns)
    row_hub, column_hub = (_best(s, NEIGHBOURS)[0].mean(1) for s in (row_scores, column_scores))
    scores = np.concatenate([row_scores.ravel(), column_scores.ravel()])[first]
    return sparse.coo_matrix(
        (scores - (row_hub[row] + column_hub[column]) / 2, (row, column)), shape
    )


def transport(scores: sparse.coo_matrix, rows: Budget, columns: Budget) -> sparse.csr_matrix:
    """Sinkhorn's algorithm: how often each pair is used, if every word is to occur about as often
    as it does. One English "a" can so feed five German articles, while a rare word feeds none.
    The rates only pull (Chizat et al. 2018), since one side may say far more than the other.

    A word may also go unmatched, as "is" must where the other language has no such word. Its row
    or column then sums to less than its rate.
    """
    weights = np.exp(scores.data.astype(float) / TEMPERATURE)
    weights *= np.sqrt(rows.rates[scores.row] * columns.rates[scores.col])
    kernel = sparse.csr_matrix((weights, (scores.row, scores.col)), scores.shape)
    row_slack, column_slack = (
        side.rates * np.exp(side.unmatched_score / TEMPERATURE / 2) for side in (rows, columns)
    )
    right = np.ones(len(columns.rates))
    for _ in range(25):
        left = (rows.rates / (kernel @ right + row_slack)) ** rows.pull
        right = (columns.rates / (kernel.T @ left + column_slack)) ** columns.pull
    return (sparse.diags(left) @ kernel @ sparse.diags(right)).tocsr()


def _best(scores: np.ndarray, count: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
    count = min(count, scores.shape[1])
    places = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(scores, places, 1), places.copy()
