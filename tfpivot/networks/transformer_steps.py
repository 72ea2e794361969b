"""The Transformer's decoder as a search runs it."""

from typing import NamedTuple

import tensorflow as tf

from tfpivot.decoding.interface import Tensors
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS
from tfpivot.networks.attention import (
    activated,
    sinusoids,
    split_heads,
)
from tfpivot.networks.layers import (
    padding_bias,
    project,
    value,
)
from tfpivot.networks.locality import nearness
from tfpivot.networks.network import Network


class _Block(NamedTuple):
    """A decoder layer's weights, with the scales of attention and of `_unit` folded in."""

    self_in: tf.Tensor
    self_out: tf.Tensor
    cross_query: tf.Tensor
    cross_key: tf.Tensor
    cross_value: tf.Tensor
    cross_out: tf.Tensor
    up: tf.Tensor
    bias: tf.Tensor
    down: tf.Tensor


class TransformerSteps:
    """The decoder again, one position at a time on 2-D tensors, in as few ops as it can be."""

    def __init__(self, network: Network) -> None:
        settings = network.settings
        self._encode = network.frozen_encoder()
        self._width, self._heads = settings.width, settings.heads
        self._squared = settings.squared_relu
        self._depth = settings.width // settings.heads
        vectors = network.output_vectors()
        self._embeddings = vectors * settings.width**0.5
        self._relative = settings.relative_positions
        self._positions = (
            nearness(tf.range(1 - MAX_OUTPUT_TOKENS, 1)[None], settings.heads, in_encoder=False)
            if self._relative
            else sinusoids(MAX_OUTPUT_TOKENS, settings.width)
        )
        self._blocks = [self._fold(network, n) for n in range(settings.decoder_layers)]
        gain = value(network.decoder.get_layer("decoder_norm").gain)
        self.output_vectors = vectors * (gain * settings.width**0.5)

    def _fold(self, network: Network, n: int) -> _Block:
        own, cross, feed = (
            network.decoder.get_layer(f"decoder_{n}_{part}") for part in ("self", "cross", "feed")
        )
        scale, norm = self._depth**-0.5, self._width**0.5
        return _Block(
            tf.concat([value(own.query) * scale, value(own.key), value(own.value)], 1) * norm,
            value(own.out),
            value(cross.query) * (scale * norm),
            value(cross.key),
            value(cross.value),
            value(cross.out),
            value(feed.up) * norm,
            value(feed.bias),
            value(feed.down),
        )

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        encoded = self._encode(source)
        memory = [padding_bias(source)[:, None, None, :]]
        for block in self._blocks:
            for kernel in (block.cross_key, block.cross_value):
                memory.append(split_heads(project(encoded, kernel), self._heads))
        empty = tf.zeros([tf.shape(source)[0], self._heads, tf.shape(source)[1] * 0, self._depth])
        return memory, [empty] * (2 * len(self._blocks))

    def cache_shapes(self) -> list[tf.TensorShape]:
        return [tf.TensorShape([None, self._heads, None, self._depth])] * (2 * len(self._blocks))

    def step(
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[tf.Tensor, Tensors]:
        heads, depth, bias = self._heads, self._depth, memory[0]
        by_sentence = [tf.shape(bias)[0], -1, heads, depth]
        x, near = tf.gather(self._embeddings, tokens), None
        if self._relative:
            near = self._positions[..., -1 - position :]
        else:
            x += tf.gather(self._positions, position)
        new_cache = []
        for n, block in enumerate(self._blocks):
            projected = tf.matmul(_unit(x), block.self_in)
            query, key, val = tf.split(tf.reshape(projected, [-1, 3 * heads, 1, depth]), 3, 1)
            keys, values = tf.concat([cache[2 * n], key], 2), tf.concat([cache[2 * n + 1], val], 2)
            new_cache += [keys, values]
            scores = tf.matmul(query, keys, transpose_b=True)
            mixed = tf.matmul(tf.nn.softmax(scores if near is None else scores + near), values)
            x += tf.matmul(tf.reshape(mixed, [-1, self._width]), block.self_out)

            # A sentence's hypotheses act as its time steps, so they share its keys and values.
            query = tf.reshape(tf.matmul(_unit(x), block.cross_query), by_sentence)
            scores = tf.matmul(
                tf.transpose(query, (0, 2, 1, 3)), memory[2 * n + 1], transpose_b=True
            )
            mixed = tf.transpose(
                tf.matmul(tf.nn.softmax(scores + bias), memory[2 * n + 2]), (0, 2, 1, 3)
            )
            x += tf.matmul(tf.reshape(mixed, [-1, self._width]), block.cross_out)

            hidden = activated(tf.matmul(_unit(x), block.up), block.bias, self._squared)
            x += tf.matmul(hidden, block.down)
        return _unit(x), new_cache


def _unit(x: tf.Tensor) -> tf.Tensor:
    """RMS normalisation in two ops, but for a factor of the width's root."""
    return tf.math.divide_no_nan(x, tf.math.reduce_euclidean_norm(x, 1, keepdims=True))
