"""The image-pivot paper's networks: everything passes through one unit vector."""

import keras
import tensorflow as tf

from tfpivot.config import NetworkConfig
from tfpivot.decoding.interface import Tensors
from tfpivot.networks.layers import SeededDropout, TokenTable, seed_input, token_input, value
from tfpivot.networks.recurrent import Recurrent

# A unit vector's entries are tiny; at this size an entry is about 0.4, as in a working LSTM state.
STATE_SCALE = 0.4


class LastState(keras.layers.Layer):
    """The state at each sentence's last token, so padding never counts."""

    def call(self, states: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(states, tf.math.count_nonzero(ids, 1) - 1, batch_dims=1)

    def compute_output_shape(self, states_shape: tuple, ids_shape: tuple) -> tuple:
        return states_shape[0], states_shape[2]


def text_encoder(settings: NetworkConfig, size: int, name: str) -> keras.Model:
    ids, seed = token_input("ids"), seed_input()
    x = TokenTable(size, settings.width, name=f"{name}_tokens")(ids)
    x = SeededDropout(settings.dropout, name=f"{name}_dropout")(x, seed)
    x = keras.layers.LSTM(settings.hidden, return_sequences=True, name=f"{name}_lstm")(x)
    unit = keras.layers.UnitNormalization(dtype="float32")(LastState()(x, ids))
    return keras.Model([ids, seed], unit, name=name)


def image_encoder(settings: NetworkConfig, feature_width: int, name: str) -> keras.Model:
    """Two dense layers on fixed features."""
    features, seed = keras.Input((feature_width,), name="features"), seed_input()
    x = SeededDropout(settings.dropout, name=f"{name}_dropout")(features, seed)
    x = keras.layers.Dense(settings.hidden, activation="relu", name=f"{name}_hidden")(x)
    x = keras.layers.Dense(settings.hidden, name=f"{name}_out")(x)
    return keras.Model(
        [features, seed], keras.layers.UnitNormalization(dtype="float32")(x), name=name
    )


class Lstm(Recurrent):
    @staticmethod
    def build_parts(
        settings: NetworkConfig, source_size: int, target_size: int
    ) -> tuple[keras.Model, keras.Model, TokenTable]:
        meaning = keras.Input((settings.hidden,), name="encoded")
        previous, seed = token_input("previous"), seed_input()
        table = TokenTable(target_size, settings.width, name="decoder_tokens")
        state = keras.ops.cast(meaning * (STATE_SCALE * settings.hidden**0.5), table.compute_dtype)
        x = SeededDropout(settings.dropout, name="decoder_input_dropout")(table(previous), seed)
        lstm = keras.layers.LSTM(settings.hidden, return_sequences=True, name="decoder_lstm")
        x = lstm(x, initial_state=[state, state])
        x = SeededDropout(settings.dropout, name="decoder_dropout")(x, seed)
        states = keras.layers.Dense(settings.width, name="decoder_out")(x)
        decoder = keras.Model([meaning, previous, seed], states, name="decoder")
        return text_encoder(settings, source_size, "encoder"), decoder, table

    def step_decoder(self) -> "LstmSteps":
        return LstmSteps(self)


class LstmSteps:
    def __init__(self, network: Lstm) -> None:
        self._encode = network.frozen_encoder()
        self._hidden = network.settings.hidden
        self.output_vectors = network.output_vectors()
        self._embeddings = self.output_vectors * network.settings.width**0.5
        cell = network.decoder.get_layer("decoder_lstm").cell
        self._kernel = tf.concat([value(cell.kernel), value(cell.recurrent_kernel)], 0)
        self._bias = value(cell.bias)
        out = network.decoder.get_layer("decoder_out")
        self._out_kernel, self._out_bias = value(out.kernel), value(out.bias)

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        state = self._encode(source) * (STATE_SCALE * self._hidden**0.5)
        return [], [state, state]

    def cache_shapes(self) -> list[tf.TensorShape]:
        return [tf.TensorShape([None, self._hidden])] * 2

    def step(
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[tf.Tensor, Tensors]:
        hidden, cell = cache
        inputs = tf.concat([tf.gather(self._embeddings, tokens), hidden], 1)
        write, keep, new, show = tf.split(tf.matmul(inputs, self._kernel) + self._bias, 4, 1)
        cell = tf.sigmoid(keep) * cell + tf.sigmoid(write) * tf.tanh(new)
        hidden = tf.sigmoid(show) * tf.tanh(cell)
        return tf.matmul(hidden, self._out_kernel) + self._out_bias, [hidden, cell]
