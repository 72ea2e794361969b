"""The true and the generated pairs that a round of triangle training can draw on."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfpivot.alignment.ibm1 import Ibm1, train_ibm1
from tfpivot.corpus.contents import Direction
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import Examples, lengths, make_examples, tagged
from tfpivot.data.records import Records
from tfpivot.data.tokens import END
from tfpivot.training.method import Method
from tfpivot.training.stage import Round

IBM1_PAIRS = 12_000
MOST_WEIGHT = 2.0


class Bridged(NamedTuple):
    """True pairs of a rich direction, each with z′, its translation into the rare language."""

    rich: Direction
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray


class TrianglePairs:
    def __init__(self, method: Method, corners: Corners) -> None:
        self.corners = corners
        self._vocabularies, self.translate = method.job.vocabularies, method.generator.ids
        self.records = {
            direction: method.pair_records(direction) for direction in corners.rare + corners.rich
        }
        self._ibm1 = cache(self._train_ibm1)
        texts = method.corpus.unpaired_text(corners.z)
        self.monolingual: Records | None = method.text_records(corners.z, texts) if texts else None
        self.round_size = min(
            method.config.triangle.round_sentences, self.records[corners.rich[0]].count
        )

    def true(self, direction: Direction, this: Round, count: int) -> Examples:
        return self.records[direction].slice(this.number * count, count)

    def untranslated(self, reader: str, this: Round, count: int) -> np.ndarray:
        """Sentences of Z. The two rich languages take theirs from opposite places."""
        assert self.monolingual
        offset = (reader == self.corners.y) * self.monolingual.count // 2
        return self.monolingual.slice(offset + this.number * count, count)["source"]

    def made(
        self,
        direction: Direction,
        source: np.ndarray,
        target: np.ndarray,
        weights: np.ndarray | float = 1.0,
    ) -> Examples:
        return make_examples(source, tagged(target, self._vocabularies.tag(direction[1])), weights)

    def bridged(self, rich: Direction, this: Round, count: int) -> Bridged:
        pairs, rare = self.true(rich, this, count), self.corners.z
        x, y = pairs["source"], pairs["target"][:, 1:]
        return Bridged(rich, x, y, self.translate((rich[0], rare), x))

    def weighted(self, bridged: Bridged) -> tuple[Examples, Examples]:
        """The E-step's (x, z′) with y as `other`, and the M-step's (z′, y), both weighted by
        IBM Model 1."""
        rich, x, y, z = bridged
        weights = self._ibm1_weights(rich[0], x, z)
        expectation = self.made((rich[0], self.corners.z), x, z, weights) | {"other": y}
        return expectation, self.made((self.corners.z, rich[1]), z, y, weights)

    def from_teacher(
        self, rich: Direction, this: Round, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """(y′, z) from true (x, z), where y′ is the translation of x."""
        pairs = self.true((rich[0], self.corners.z), this, count)
        return self.translate(rich, pairs["source"]), pairs["target"][:, 1:]

    def back_translated(self, direction: Direction, this: Round, count: int) -> Examples:
        """Real target sentences, each with a source that the reverse model wrote."""
        source, target = direction
        x, y, z = self.corners
        if target == z:
            real = self.untranslated(source, this, count)
        else:
            real = self.true((target, y if target == x else x), this, count)["source"]
        return self.made(direction, self.translate((target, source), real), real)

    def mutual_links(self, direction: Direction) -> sparse.csr_matrix:
        """[source, target], high only where each token is the other's likely translation."""
        forward, backward = (self._ibm1(d).table[:-1] for d in (direction, direction[::-1]))
        return forward.multiply(backward.T).tocsr()

    def _train_ibm1(self, direction: Direction) -> Ibm1:
        records = self.records[direction]
        pairs = records.slice(0, min(records.count, IBM1_PAIRS))
        sizes = [self._vocabularies[language].size for language in direction]
        return train_ibm1(_tokens(pairs["source"]), _tokens(pairs["target"][:, 1:]), *sizes)

    def _ibm1_weights(self, language: str, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Per-token scores with a mean near one. Both directions count, since one alone would
        reward a z′ that repeats a likely word."""
        rare, in_x, in_z = self.corners.z, _tokens(x), _tokens(z)
        forward = self._ibm1((language, rare)).log_probabilities(in_x, in_z) / lengths(z)
        backward = self._ibm1((rare, language)).log_probabilities(in_z, in_x) / lengths(x)
        scores = np.exp((forward + backward) / 2)
        return np.minimum(scores / np.median(scores), MOST_WEIGHT)


def _tokens(ids: np.ndarray) -> list[list[int]]:
    return [row[row >= END].tolist() for row in ids]
