"""What every translation network has in common."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from scipy import sparse

from tfpivot.config import NetworkConfig
from tfpivot.decoding.interface import StepDecoder
from tfpivot.networks.layers import TokenTable, seed_input, token_input, value
from tfpivot.networks.losses import TokenLosses, token_losses


class Network(keras.Model):
    """A functional model from (source, previous target tokens, dropout seed) to decoder states.

    It joins two smaller ones: `encoder([source, seed])` and
    a `decoder`, which takes `encoded`, `previous`, `seed` and, if it attends, `source`. The states
    times `output_vectors` are the logits.
    """

    def __init__(
        self, settings: NetworkConfig, source_size: int, target_size: int, **kwargs: Any
    ) -> None:
        encoder, decoder, target_table = self.build_parts(settings, source_size, target_size)
        source, previous, seed = token_input("source"), token_input("previous"), seed_input()
        inputs = {
            "encoded": encoder([source, seed]),
            "source": source,
            "previous": previous,
            "seed": seed,
        }
        states = decoder([inputs[wanted.name] for wanted in decoder.inputs])
        super().__init__(inputs=[source, previous, seed], outputs=states, **kwargs)
        self.settings, self.source_size, self.target_size = settings, source_size, target_size
        self.encoder, self.decoder, self.target_table = encoder, decoder, target_table

    @staticmethod
    def build_parts(
        settings: NetworkConfig, source_size: int, target_size: int
    ) -> tuple[keras.Model, keras.Model, TokenTable]:
        raise NotImplementedError

    def token_losses(
        self,
        source: tf.Tensor,
        target: tf.Tensor,
        seed: tf.Tensor,
        training: bool,
        smoothing: float,
        twins: bool = False,
    ) -> TokenLosses:
        """Of each token of `target` after its tag."""
        states = self([source, target[:, :-1], seed], training=training)
        return token_losses(states, self.output_vectors(), target[:, 1:], smoothing, twins)

    def step_decoder(self) -> StepDecoder:
        raise NotImplementedError

    def start_from_links(self, links: sparse.csr_matrix, seed: int) -> None:
        """Sets a new network to pass on the target token that is linked to the source token it
        attends to. `links` is [source tokens, target tokens]. It needs attention."""

    def output_vectors(self) -> tf.Tensor:
        return value(self.target_table.vectors)

    def frozen_encoder(self) -> Callable[[tf.Tensor], tf.Tensor]:
        """For decoding: no dropout, float32, and the weights as they are now. In a session, a loop
        that reads variables runs its chunks of sentences one at a time."""
        weights = [value(weight) for weight in self.encoder.trainable_variables]
        seeds = [tf.identity(state.value) for state in self.encoder.non_trainable_variables]

        def encode(source: tf.Tensor) -> tf.Tensor:
            inputs = [source, tf.zeros([1], tf.int64)]
            encoded, _ = self.encoder.stateless_call(weights, seeds, inputs, training=False)
            return tf.cast(encoded, tf.float32)

        return encode

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "settings": self.settings.model_dump(),
            "source_size": self.source_size,
            "target_size": self.target_size,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "Network":
        config = {**config, "settings": NetworkConfig(**config["settings"])}
        return cls(**config)
