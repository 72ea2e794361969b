"""What the networks with Keras's recurrent layers have in common."""

from collections.abc import Callable

import keras
import tensorflow as tf

from tfpivot.networks.network import Network


class Recurrent(Network):
    def frozen_encoder(self) -> Callable[[tf.Tensor], tf.Tensor]:
        """Without cuDNN's op, which Keras traces whenever it sees a GPU, and which no CPU runs."""
        encode = super().frozen_encoder()
        layers = [layer for layer in self.encoder.layers if isinstance(layer, keras.layers.RNN)]

        def encode_on_any_device(source: tf.Tensor) -> tf.Tensor:
            for layer in layers:
                layer.use_cudnn = False
            try:
                return encode(source)
            finally:
                for layer in layers:
                    layer.use_cudnn = "auto"

        return encode_on_any_device
