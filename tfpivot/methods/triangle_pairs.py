"""The true and the generated pairs that a round of triangle training can draw on."""

from functools import cached_property

import numpy as np

from tfpivot.alignment.ibm1 import Ibm1, train_ibm1
from tfpivot.corpus.contents import Direction
from tfpivot.corpus.triangle import Corners
from tfpivot.data.examples import Examples, lengths, make_examples, tagged
from tfpivot.data.records import Records
from tfpivot.data.tokens import END
from tfpivot.methods.method import Method
from tfpivot.training.stage import Round

IBM1_PAIRS = 20_000
MOST_WEIGHT = 2.0


class TrianglePairs:
    def __init__(self, method: Method, corners: Corners) -> None:
        self._method, self.corners = method, corners
        self._vocabularies, self._translate = method.job.vocabularies, method.generator.ids
        self.records = {
            direction: method.pair_records([direction])
            for direction in corners.rare + corners.rich
            if method.corpus.parallel.pairs(direction)
        }
        texts = method.corpus.unpaired_text(corners.z)
        self.monolingual: Records | None = method.text_records(corners.z, texts) if texts else None
        self.round_size = min(
            method.config.triangle.round_sentences, self.records[corners.rich[0]].count
        )

    def true(self, direction: Direction, this: Round, count: int) -> Examples:
        return self.records[direction].slice(this.number * count, count)

    def through_rare(self, rich: Direction, this: Round, count: int) -> tuple[Examples, Examples]:
        """From true (x, y) and z′, the best translation of x: the E-step's (x, z′) with y as
        `other`, and the M-step's (z′, y). Both are weighted by IBM Model 1."""
        pairs, into_rare = self.true(rich, this, count), (rich[0], self.corners.z)
        x, y, z = pairs["source"], pairs["target"], self._translate(into_rare, pairs["source"])
        weights = self._ibm1_weights(rich[0], x, z)
        expectation = make_examples(x, self._target(z, self.corners.z), weights) | {
            "other": y[:, 1:]
        }
        return expectation, make_examples(z, y, weights)

    def from_teacher(self, rich: Direction, this: Round, count: int) -> tuple[Examples, Examples]:
        """From true (x, z) and y′, the translation of x: (y′, z) and (z, y′)."""
        pairs = self.true((rich[0], self.corners.z), this, count)
        y, z = self._translate(rich, pairs["source"]), pairs["target"]
        return make_examples(y, z), make_examples(z[:, 1:], self._target(y, rich[1]))

    def back_translated(
        self, direction: Direction, this: Round, count: int, temperature: float = 0.0
    ) -> Examples:
        """Real target sentences, each with a source that the reverse model wrote."""
        source, target = direction
        x, y, z = self.corners
        if target != z:
            real = self.true((target, y if target == x else x), this, count)["source"]
        else:
            assert self.monolingual
            # The two rich languages take their sentences from opposite places.
            offset = (source == y) * self.monolingual.count // 2
            real = self.monolingual.slice(offset + this.number * count, count)["source"]
        if (target, source) in self.records:
            made = self._translate((target, source), real, temperature, this.seed)
        else:
            bridge = y if source == x else x
            made = self._translate((bridge, source), self._translate((target, bridge), real))
        return make_examples(made, self._target(real, target))

    def _target(self, ids: np.ndarray, language: str) -> np.ndarray:
        return tagged(ids, self._vocabularies.tag(language))

    @cached_property
    def _ibm1(self) -> dict[Direction, Ibm1]:
        models = {}
        for direction in self.corners.rare:
            if records := self.records.get(direction):
                pairs = records.slice(0, min(records.count, IBM1_PAIRS))
                sizes = [self._vocabularies[language].size for language in direction]
                models[direction] = train_ibm1(
                    _tokens(pairs["source"]), _tokens(pairs["target"][:, 1:]), *sizes
                )
        return models

    def _ibm1_weights(self, language: str, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Per-token scores with a mean near one. Both directions count, since one alone would
        reward a z′ that repeats a likely word."""
        rare = self.corners.z
        forward = self._ibm1[language, rare].log_probabilities(_tokens(x), _tokens(z)) / lengths(z)
        backward = self._ibm1[rare, language].log_probabilities(_tokens(z), _tokens(x)) / lengths(x)
        scores = np.exp((forward + backward) / 2)
        return np.minimum(scores / np.median(scores), MOST_WEIGHT)


def _tokens(ids: np.ndarray) -> list[list[int]]:
    return [row[row >= END].tolist() for row in ids]
