"""Translating with the networks while they train, on every device."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tfpivot.corpus.contents import Direction
from tfpivot.data.examples import lengths
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.decoding.chunks import search_in_chunks
from tfpivot.decoding.search import Search, length_limits
from tfpivot.networks.network import Network
from tfpivot.text.limits import MAX_SENTENCE_TOKENS
from tfpivot.training.devices import Devices

CHUNK_SENTENCES = 128


class Generator:
    def __init__(
        self, networks: dict[Direction, Network], vocabularies: Vocabularies, devices: Devices
    ) -> None:
        self._networks, self._vocabularies, self._devices = networks, vocabularies, devices
        self._compiled: dict[str, Callable[..., tf.Tensor]] = {}

    def ids(self, direction: Direction, source: np.ndarray) -> np.ndarray:
        """Greedy translations. Rows end in END and have no tag."""
        network = self._networks[direction]
        if network.name not in self._compiled:
            self._compiled[network.name] = self._compile(network)
        ids = self._compiled[network.name](source, self._vocabularies.tag(direction[1])).numpy()
        return ids[:, : lengths(ids).max()]

    def texts(self, direction: Direction, texts: Sequence[str]) -> list[str]:
        source, target = (self._vocabularies[language] for language in direction)
        ids = source.ids(texts)[:, : MAX_SENTENCE_TOKENS + 1]
        ids[ids[:, -1] > 0, -1] = END
        return target.texts(self.ids(direction, ids))

    def _compile(self, network: Network) -> Callable[..., tf.Tensor]:
        def translate(source: tf.Tensor, tag: tf.Tensor) -> tf.Tensor:
            def own_rows(rows: tf.Tensor) -> tf.Tensor:
                search = Search(network.step_decoder(), self._vocabularies.tags, alpha=0.0)
                found = search_in_chunks(
                    lambda chunk: search.greedy(chunk, tag), rows, CHUNK_SENTENCES
                )
                return found.tokens[:, 0]

            return self._devices.map_rows(own_rows, source, tf.reduce_max(length_limits(source)))

        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([], tf.int32)]
        return tf.function(translate, signature, autograph=False)
