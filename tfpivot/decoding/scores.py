"""How a finished translation is scored. Left alone, a small network stops short."""

import tensorflow as tf

from tfpivot.decoding.interface import Values


def length_penalty(lengths: tf.Tensor, values: Values) -> tf.Tensor:
    return tf.pow((5.0 + lengths) / 6.0, values.length_penalty)


def shortfall(lengths: tf.Tensor, usual: tf.Tensor, values: Values) -> tf.Tensor:
    return values.brevity_penalty * tf.maximum(usual - lengths, 0.0)


def score(totals: tf.Tensor, lengths: tf.Tensor, usual: tf.Tensor, values: Values) -> tf.Tensor:
    return (totals - shortfall(lengths, usual, values)) / length_penalty(lengths, values)
