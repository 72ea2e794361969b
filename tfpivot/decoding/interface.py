"""What a network offers a search."""

from typing import Protocol

import tensorflow as tf

Tensors = list[tf.Tensor]


class StepDecoder(Protocol):
    """Decodes one token at a time.

    `memory` has a row per sentence and is never copied per beam. `cache` has a row per
    hypothesis; a sentence's hypotheses are adjacent, and all sentences have equally many.
    """

    output_vectors: tf.Tensor  # [vocabulary, width]: logits are states times these

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        """The memory, and the cache of one empty hypothesis per sentence."""

    def step(
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[tf.Tensor, Tensors]:
        """The states that predict the token after `tokens`, and the new cache."""

    def cache_shapes(self) -> list[tf.TensorShape]:
        """What stays fixed in each cache tensor from step to step."""
