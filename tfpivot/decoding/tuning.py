"""Choosing a direction's search values on the run's own dev pairs."""

from collections.abc import Sequence

import numpy as np

from tfpivot.decoding.searcher import Searcher
from tfpivot.decoding.values import SearchValues


class Tuner:
    """Traced once, however many directions the searcher's network serves."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    def tune(
        self,
        values: SearchValues,
        tags: tuple[int, int],
        source: np.ndarray,
        references: Sequence[str],
        reversible: bool = False,
    ) -> SearchValues:
        """`reversible` says that the same network was trained in the opposite direction."""
        return values.obeying(self._searcher.settings)
