"""From similarities to a soft matching of two vocabularies, never holding words × words."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

CANDIDATES = 24
BLOCK_CELLS = 4_000_000
NEIGHBOURS = 5
TEMPERATURE = 0.04
GRAMMAR_WORDS = 100
UNMATCHED_SCORE = -0.2
PULL = 0.8  # at 1, every word must occur exactly as often as it does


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


def transport(
    scores: sparse.coo_matrix, row_counts: np.ndarray, column_counts: np.ndarray
) -> sparse.csr_matrix:
    """Sinkhorn's algorithm: how often each pair is used, if every word is to occur as often as it
    does. One English "a" can so feed five German articles, while a rare word feeds none.
    The counts only pull (Chizat et al. 2018), since one side may say far more than the other.

    A common word may also go unmatched at a price, as "is" must where the other language has no
    such word. Its row or column then sums to less than its frequency.
    """
    weights = np.exp(scores.data.astype(float) / TEMPERATURE)
    kernel = sparse.csr_matrix((weights, (scores.row, scores.col)), scores.shape)
    supply, demand = row_counts / row_counts.sum(), column_counts / column_counts.sum()
    row_slack, column_slack = (
        np.sqrt(shares)
        * np.exp(UNMATCHED_SCORE / TEMPERATURE / 2)
        * (np.arange(len(shares)) < GRAMMAR_WORDS)
        for shares in (supply, demand)
    )
    kernel = sparse.diags(np.sqrt(supply)) @ kernel @ sparse.diags(np.sqrt(demand))
    right = np.ones(len(demand))
    for _ in range(25):
        left = (supply / (kernel @ right + row_slack * np.sqrt(supply))) ** PULL
        right = (demand / (kernel.T @ left + column_slack * np.sqrt(demand))) ** PULL
    return (sparse.diags(left) @ kernel @ sparse.diags(right)).tocsr()


def _best(scores: np.ndarray, count: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
    count = min(count, scores.shape[1])
    places = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(scores, places, 1), places.copy()
