"""The Transformer's sublayers. Each normalises its input and has no gain or attention bias:
the projection that follows can learn either, and every op saved is felt on a CPU."""

from typing import Any

import keras
import tensorflow as tf

from tfpivot.networks.layers import padding_bias, project
from tfpivot.networks.locality import nearness
from tfpivot.networks.products import matmul, softmax

NORM_EPSILON = 1e-6
COPYING_GAIN = 1.2


def inverse_rms(x: tf.Tensor) -> tf.Tensor:
    return tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + NORM_EPSILON)


@tf.custom_gradient
def rms_normalise(x: tf.Tensor) -> tuple[tf.Tensor, Any]:
    scale = inverse_rms(x)
    y = x * scale

    def gradient(dy: tf.Tensor) -> tf.Tensor:
        return (dy - y * tf.reduce_mean(dy * y, -1, keepdims=True)) * scale

    return y, gradient


def split_heads(x: tf.Tensor, heads: int) -> tf.Tensor:
    """[batch, time, width] to [batch, heads, time, width / heads]."""
    shape = tf.shape(x)
    return tf.transpose(
        tf.reshape(x, [shape[0], shape[1], heads, x.shape[-1] // heads]), (0, 2, 1, 3)
    )


class Attention(keras.layers.Layer):
    """Attends to `memory`, or to the input itself. Without `source` ids it looks back only."""

    def __init__(self, heads: int, local: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.local = heads, local

    def build(self, x_shape: tuple) -> None:
        width = x_shape[-1]
        self.query, self.key, self.value, self.out = (
            self.add_weight(
                shape=(width, width),
                initializer=keras.initializers.RandomNormal(stddev=(2 * width) ** -0.5),
                name=name,
            )
            for name in ("query", "key", "value", "out")
        )

    def start_by_copying(self) -> None:
        """Passes on what it attends to unchanged. With one token table for input and output, names
        and words with like vectors then carry over long before they could be learned one by one."""
        rotation = keras.initializers.Orthogonal(COPYING_GAIN)(self.value.shape)
        self.value.assign(rotation)
        self.out.assign(tf.transpose(rotation))

    def call(
        self, x: tf.Tensor, source: tf.Tensor | None = None, memory: tf.Tensor | None = None
    ) -> tf.Tensor:
        normal = rms_normalise(x)
        query = self.query * (x.shape[-1] // self.heads) ** -0.5
        if memory is None:
            queries, keys, values = self._projected(normal, query, self.key, self.value)
        else:
            (queries,) = self._projected(normal, query)
            keys, values = self._projected(memory, self.key, self.value)
        time = tf.range(tf.shape(x)[1])
        if source is None:
            bias = tf.cast(time[:, None] < time, x.dtype) * -1e9
        else:
            bias = padding_bias(source, x.dtype)[:, None, None, :]
        if self.local:
            bias += tf.cast(nearness(time - time[:, None], self.heads, source is not None), x.dtype)
        weights = softmax(matmul(queries, keys, transpose_b=True) + bias)
        mixed = tf.reshape(tf.transpose(matmul(weights, values), (0, 2, 1, 3)), tf.shape(x))
        return project(mixed, self.out)

    def _projected(self, x: tf.Tensor, *kernels: tf.Tensor) -> list[tf.Tensor]:
        """One product and one transposition for all the kernels."""
        shape = [
            tf.shape(x)[0],
            tf.shape(x)[1],
            len(kernels),
            self.heads,
            x.shape[-1] // self.heads,
        ]
        flat = matmul(tf.reshape(x, [-1, x.shape[-1]]), tf.concat(kernels, 1))
        return tf.unstack(tf.transpose(tf.reshape(flat, shape), (2, 0, 3, 1, 4)))

    def compute_output_shape(self, x_shape: tuple) -> tuple:
        return x_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"heads": self.heads, "local": self.local}


@tf.custom_gradient
def _squared_relu(x: tf.Tensor) -> tuple[tf.Tensor, Any]:
    hidden = tf.nn.relu(x)
    return hidden * hidden, lambda dy: dy * (hidden + hidden)


def activated(x: tf.Tensor, bias: tf.Tensor, squared: bool) -> tf.Tensor:
    return (_squared_relu if squared else tf.nn.relu)(tf.nn.bias_add(x, bias))


class FeedForward(keras.layers.Layer):
    def __init__(self, hidden: int, squared: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden, self.squared = hidden, squared

    def build(self, x_shape: tuple) -> None:
        self.up = self.add_weight(shape=(x_shape[-1], self.hidden), name="up")
        self.bias = self.add_weight(shape=(self.hidden,), initializer="zeros", name="bias")
        self.down = self.add_weight(shape=(self.hidden, x_shape[-1]), name="down")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        flat = tf.reshape(rms_normalise(x), [-1, x.shape[-1]])
        hidden = activated(matmul(flat, self.up), self.bias, self.squared)
        return tf.reshape(matmul(hidden, self.down), tf.shape(x))

    def compute_output_shape(self, x_shape: tuple) -> tuple:
        return x_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"hidden": self.hidden, "squared": self.squared}


class FinalNorm(keras.layers.Layer):
    def build(self, x_shape: tuple) -> None:
        self.gain = self.add_weight(shape=(x_shape[-1],), initializer="ones", name="gain")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return rms_normalise(x) * self.gain


def sinusoids(length: tf.Tensor | int, width: int) -> tf.Tensor:
    rates = tf.exp(tf.range(width // 2, dtype=tf.float32) * (-2 * tf.math.log(1e4) / width))
    angles = tf.cast(tf.range(length), tf.float32)[:, None] * rates
    return tf.concat([tf.sin(angles), tf.cos(angles)], -1)


class AddPositions(keras.layers.Layer):
    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + tf.cast(sinusoids(tf.shape(x)[1], x.shape[-1]), x.dtype)

    def compute_output_shape(self, x_shape: tuple) -> tuple:
        return x_shape
