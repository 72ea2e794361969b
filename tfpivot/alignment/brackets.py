"""The best order that swapping neighbouring stretches can reach (Tromble and Eisner 2009). Such
swaps keep phrases together, and can still reverse a whole sentence."""

import numpy as np


def best_orders(gains: np.ndarray, joins: np.ndarray) -> list[list[int]]:
    """Both are [sentences, words, words]. An order earns `gains[i, j]` if it puts j anywhere before
    an earlier i, and `joins[i, j]` if it puts j straight after i. Each stretch keeps only its own
    best order, so with `joins` the search is not exact."""
    count, length, _ = gains.shape
    sums = np.pad(gains.cumsum(1).cumsum(2), ((0, 0), (1, 0), (1, 0)))
    # For each stretch [start, end): its score, its first and last word, and how it is made.
    scores = np.zeros(sums.shape)
    firsts, lasts, splits = (np.zeros(sums.shape, int) for _ in range(3))
    places, sentences = np.arange(length), np.arange(count)[:, None, None]
    firsts[:, places, places + 1] = lasts[:, places, places + 1] = places
    for width in range(2, length + 1):
        start = places[: length - width + 1, None]
        middle, end = start + np.arange(1, width), start + width
        left, right = (sentences, start, middle), (sentences, middle, end)
        inner = scores[left] + scores[right]
        kept = inner + joins[sentences, lasts[left], firsts[right]]
        swapped = inner + joins[sentences, lasts[right], firsts[left]]
        swapped += sums[right] - sums[:, start, end] - sums[:, middle, middle] + sums[left]
        options = np.concatenate([kept, swapped], 2)
        choice = options.argmax(2, keepdims=True)
        swaps, middle = choice >= width - 1, start + 1 + choice % (width - 1)
        left, right = (sentences, start, middle), (sentences, middle, end)
        scores[:, start, end] = options.max(2, keepdims=True)
        firsts[:, start, end] = np.where(swaps, firsts[right], firsts[left])
        lasts[:, start, end] = np.where(swaps, lasts[left], lasts[right])
        splits[:, start, end] = np.where(swaps, -middle, middle)
    return [_unfold(table, 0, length) for table in splits]


def _unfold(splits: np.ndarray, start: int, end: int) -> list[int]:
    if end - start == 1:
        return [start]
    middle = splits.item(start, end)
    left, right = _unfold(splits, start, abs(middle)), _unfold(splits, abs(middle), end)
    return right + left if middle < 0 else left + right
