"""What a round trains on: so many pairs from each source, by the plan's weights."""

import math
import random

import numpy as np
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.data.examples import Batch, encoded, in_batches, stacked
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.recipe.sources import Source, Stored
from tfpivot.training.stage import Generated, Round

# Towards the end, made pairs give way to true ones where a direction has both.
FADING_FROM, LAST_MADE_WEIGHT = 0.7, 0.4


class Mixture:
    def __init__(self, sources: list[Source], config: Config, vocabularies: Vocabularies) -> None:
        self._sources, self._settings, self._vocabularies = sources, config.training, vocabularies
        available = sum(source.use.size for source in sources)
        self._size = min(2 * config.recipe.round_sentences, available)
        self.rounds_per_epoch = available / self._size
        self._paired = {s.use.direction for s in sources if s.use.kind == "true"}

    def generate(self, this: Round) -> Generated:
        rng, made = random.Random(this.seed), {}
        for n, source in enumerate(self._sources):
            if not isinstance(source, Stored):
                pairs = source.pairs(*self._window(n, this), this, rng)
                sources, targets = np.strings.encode(np.array(pairs), "utf-8").T
                made[str(n)] = {"source": sources, "target": targets}
        return made

    def batches(self, this: Round, generated: Generated) -> tf.data.Dataset:
        def examples(n: int, source: Source) -> Batch:
            texts: Batch
            if isinstance(source, Stored):
                texts = source.records.texts(*self._window(n, this))
            else:
                texts = generated[str(n)]
            return encoded(texts, source.use.direction, self._vocabularies)

        window = stacked([examples(n, source) for n, source in enumerate(self._sources)])
        return tf.data.Dataset.zip({"cross_entropy": in_batches(window, self._settings, this.seed)})

    def _window(self, n: int, this: Round) -> tuple[int, int]:
        """Where a source goes on, and how many pairs it gives."""
        use = self._sources[n].use
        count = math.ceil(use.weight * self._size)
        # Two sources that read the same records take them from different places.
        start = this.number * count + n * use.size // len(self._sources)
        if use.route and use.direction in self._paired:
            count = math.ceil(
                count * np.interp(this.progress, [FADING_FROM, 1], [1, LAST_MADE_WEIGHT])
            )
        return start, count
