"""What a round trains on: so many pairs from each source, by the plan's weights."""

import math
import random

import numpy as np
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.data.bpe_dropout import halves_of, split_some
from tfpivot.data.examples import Batch, Examples, encoded, in_batches, stacked
from tfpivot.data.vocabulary import Subwords, Vocabularies
from tfpivot.recipe.sources import Source, Stored
from tfpivot.training.stage import Generated, Round

# Where there are true pairs, the rest gives way to them: progress, and the weight that is left.
MADE_FADE = ([0.7, 1.0], [1.0, 0.4])
HELP_FADE = ([0.3, 0.8], [1.0, 0.2])  # of directions that are not wanted
# BPE-dropout slows the first passes over a source, and grows to its full share between these.
SPLITTING_PASSES = (2, 10)


class Mixture:
    def __init__(self, sources: list[Source], config: Config, vocabularies: Vocabularies) -> None:
        self._sources, self._settings, self._vocabularies = sources, config.training, vocabularies
        available = sum(source.use.size for source in sources)
        self._size = min(2 * config.recipe.round_sentences, available)
        self.rounds_per_epoch = available / self._size
        self._paired = {s.use.direction for s in sources if s.use.kind == "true"}
        self._wanted = set(config.directions)
        vocabulary = vocabularies[vocabularies.languages[0]]
        self._bpe_dropout = config.recipe.bpe_dropout if isinstance(vocabulary, Subwords) else 0.0
        self._halves = halves_of(vocabulary.pieces())

    def generate(self, this: Round) -> Generated:
        rng, made = random.Random(this.seed), {}
        for n, source in enumerate(self._sources):
            if not isinstance(source, Stored):
                pairs = source.pairs(*self._window(n, this), this, rng)
                texts = [text.encode() for pair in pairs for text in pair]
                sources, targets = np.array(texts, bytes).reshape(-1, 2).T
                made[str(n)] = {"source": sources, "target": targets}
        return made

    def batches(self, this: Round, generated: Generated) -> tf.data.Dataset:
        def examples(n: int, source: Source) -> Examples | Batch:
            if not isinstance(source, Stored):
                return encoded(generated[str(n)], source.use.direction, self._vocabularies)
            start, count = self._window(n, this)
            stored = source.records.slice(start, count)
            share = np.interp(start / source.use.size, SPLITTING_PASSES, [0, self._bpe_dropout])
            split = split_some(stored["source"], self._halves, float(share), [this.seed, n])
            return stored | {"source": split}

        window = stacked([examples(n, source) for n, source in enumerate(self._sources)])
        return tf.data.Dataset.zip({"cross_entropy": in_batches(window, self._settings, this.seed)})

    def _window(self, n: int, this: Round) -> tuple[int, int]:
        """Where a source goes on, and how many pairs it gives."""
        use = self._sources[n].use
        count = math.ceil(use.weight * self._size)
        # Two sources that read the same records take them from different places.
        start = this.number * count + n * use.size // len(self._sources)
        fade = 1.0
        if use.direction not in self._wanted and self._wanted <= self._paired:
            fade = float(np.interp(this.progress, *HELP_FADE))
        elif use.route and use.direction in self._paired:
            fade = float(np.interp(this.progress, *MADE_FADE))
        return start, math.ceil(count * fade)
