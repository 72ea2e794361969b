"""Translating with the networks while they train, on every device."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tfpivot.corpus.contents import Direction
from tfpivot.data.examples import lengths
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.decoding.searcher import VALUES, Searcher, Task
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS, SearchValues
from tfpivot.networks.network import Network
from tfpivot.text.limits import MAX_SENTENCE_TOKENS
from tfpivot.training.devices import Devices


class Generator:
    def __init__(
        self, networks: dict[Direction, Network], vocabularies: Vocabularies, devices: Devices
    ) -> None:
        self._networks, self._vocabularies, self._devices = networks, vocabularies, devices
        self._compiled: dict[str, Callable[..., tf.Tensor]] = {}
        self.values = dict.fromkeys(networks, SearchValues())

    def ids(self, direction: Direction, source: np.ndarray) -> np.ndarray:
        """Greedy translations. Rows end in END and have no tag."""
        network = self._networks[direction]
        if network.name not in self._compiled:
            self._compiled[network.name] = self._compile(network, direction)
        tags = map(self._vocabularies.tag, direction)
        values = tf.constant(self.values[direction].vector())
        ids = self._compiled[network.name](source, *tags, values).numpy()
        return ids[:, : lengths(ids).max()]

    def texts(self, direction: Direction, texts: Sequence[str]) -> list[str]:
        source, target = (self._vocabularies[language] for language in direction)
        ids = source.ids(texts)[:, : MAX_SENTENCE_TOKENS + 1]
        ids[ids[:, -1] > 0, -1] = END
        return target.texts(self.ids(direction, ids))

    def _compile(self, network: Network, direction: Direction) -> Callable[..., tf.Tensor]:
        sources, targets = (self._vocabularies[language] for language in direction)

        def translate(
            source: tf.Tensor, source_tag: tf.Tensor, target_tag: tf.Tensor, values: tf.Tensor
        ) -> tf.Tensor:
            def own_rows(rows: tf.Tensor) -> tf.Tensor:
                tags = self._vocabularies.tags
                searcher = Searcher(network.step_decoder(), sources, targets, tags)
                return searcher.greedy(rows, Task(source_tag, target_tag, values)).tokens[:, 0]

            return self._devices.map_rows(own_rows, source, MAX_OUTPUT_TOKENS)

        tag = tf.TensorSpec([], tf.int32)
        signature = [tf.TensorSpec([None, None], tf.int32), tag, tag, VALUES]
        return tf.function(translate, signature, autograph=False)
