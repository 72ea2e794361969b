"""Nearest neighbours: retrieval scores, and the image-pivot paper's look-up translators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances_argmin


def nearest(queries: Any, candidates: Any) -> np.ndarray:
    """Equations 6 and 7: each query's candidate of the highest cosine."""
    return pairwise_distances_argmin(queries, candidates, metric="cosine")


def by_tfidf_and_picture(
    queries: list[str], captions: list[str], pictures: np.ndarray, other_pictures: np.ndarray
) -> np.ndarray:
    """The likest caption by TF-IDF, then the picture of the other language nearest to its own."""
    tfidf = TfidfVectorizer(token_pattern=r"\w+|\S")
    likest = nearest(tfidf.fit(captions).transform(queries), tfidf.transform(captions))
    return pairwise_distances_argmin(pictures[likest], other_pictures)


def recalls(texts: np.ndarray, images: np.ndarray, pictures: Sequence[int]) -> dict[int, float]:
    """Recall at 1, 5 and 10: how often a caption's picture is among its k nearest."""
    _, first, own = np.unique(pictures, return_index=True, return_inverse=True)
    similarity = texts @ images[first].T
    ranks = (similarity >= similarity[np.arange(len(texts)), own][:, None]).sum(1)
    return {k: float(np.mean(ranks <= k)) for k in (1, 5, 10)}
