"""Layers that the networks share."""

import zlib
from typing import Any

import keras
import tensorflow as tf

from tfpivot.data.tokens import PAD
from tfpivot.networks.products import matmul

MASK_SHIFT = 32 * 331  # a slice at a multiple of 32 is not copied; the prime suits any width


def dropout_mask(size: tf.Tensor, rate: float, seed: tf.Tensor, name: str, dtype: Any) -> tf.Tensor:
    """A pure function of the seed and the name, so a resumed run draws the same masks.

    It spends one random byte per value: drawing floats takes a fifth of a CPU step.
    """
    threshold = round(rate * 256)
    # The raw op, since its wrapper adds dozens of ops to scramble each seed.
    words = tf.raw_ops.StatelessRandomUniformFullIntV2(
        shape=[(size + 3) // 4],
        key=tf.bitcast(seed, tf.uint64),
        counter=tf.constant([0, zlib.crc32(name.encode())], tf.uint64),
        alg=tf.random.Algorithm.PHILOX.value,
        dtype=tf.int32,
    )
    noise = tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size]
    return tf.cast(noise >= threshold, dtype) * (256 / (256 - threshold))


class SeededDropout(keras.layers.Layer):
    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate

    def call(self, x: tf.Tensor, seed: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or not self.rate:
            return x
        mask = dropout_mask(tf.size(x), self.rate, seed, self.name, x.dtype)
        return x * tf.reshape(mask, tf.shape(x))

    def compute_output_shape(self, x_shape: tuple, seed_shape: tuple) -> tuple | list[tuple]:
        return x_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"rate": self.rate}


class DropoutMasks(SeededDropout):
    """Masks for `count` tensors like its input. They are shifted views of one draw, so each token
    gets unrelated values from each, at the cost of a single mask."""

    def __init__(self, rate: float, count: int, **kwargs: Any) -> None:
        super().__init__(rate, **kwargs)
        self.count = count

    def call(self, x: tf.Tensor, seed: tf.Tensor, training: bool = False) -> list[tf.Tensor]:
        if not training or not self.rate:
            return [tf.ones([], x.dtype)] * self.count
        size, starts = tf.size(x), range(0, self.count * MASK_SHIFT, MASK_SHIFT)
        mask = dropout_mask(size + starts[-1], self.rate, seed, self.name, x.dtype)
        return [tf.reshape(tf.slice(mask, [start], [size]), tf.shape(x)) for start in starts]

    def compute_output_shape(self, x_shape: tuple, seed_shape: tuple) -> list[tuple]:
        return [x_shape] * self.count

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"count": self.count}


class TokenTable(keras.layers.Layer):
    """One vector per token: an embedding when called, and the output layer's weights."""

    def __init__(self, size: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.width = size, width

    def build(self, input_shape: tuple | None = None) -> None:
        initializer = keras.initializers.RandomNormal(stddev=self.width**-0.5)
        self.vectors = self.add_weight(
            shape=(self.size, self.width), initializer=initializer, name="vectors"
        )

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.vectors, ids) * self.width**0.5

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size, "width": self.width}


def is_token_table(weight: keras.Variable) -> bool:
    return weight.name == "vectors"


def token_input(name: str) -> keras.KerasTensor:
    return keras.Input((None,), dtype="int32", name=name)


def seed_input() -> keras.KerasTensor:
    return keras.Input(batch_shape=(1,), dtype="int64", name="seed")


def padding_bias(ids: tf.Tensor, dtype: Any = tf.float32) -> tf.Tensor:
    """Added to attention scores, it hides the padding."""
    return tf.cast(tf.equal(ids, PAD), dtype) * -1e9


def project(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """`x @ kernel` as one 2-D product, which is much faster than a batched one."""
    flat = matmul(tf.reshape(x, [-1, kernel.shape[0]]), kernel)
    return tf.reshape(flat, tf.concat([tf.shape(x)[:-1], [kernel.shape[1]]], 0))


def value(variable: keras.Variable) -> tf.Tensor:
    """A weight as float32. Read eagerly, it becomes a constant of the export."""
    return tf.identity(tf.cast(variable.value, tf.float32))
