"""Measuring how much a row of ids repeats itself."""

from typing import NamedTuple

import tensorflow as tf

CONTEXT = 2  # tokens


class Matches(NamedTuple):
    """One entry for each id that equals an earlier one in its row."""

    row: tf.Tensor
    place: tf.Tensor
    distance: tf.Tensor
    length: tf.Tensor  # of the equal stretches that end at the two


class Repeats(NamedTuple):
    """For each row, as floats. "a b a b a b" has 3 copies, a span of 4, and "a b" 3 times."""

    copies: tf.Tensor  # the most copies of one phrase in a row
    span: tf.Tensor  # the longest phrase that comes twice
    times: tf.Tensor  # the most times that `CONTEXT` tokens come anywhere


def find_matches(ids: tf.Tensor, farthest: tf.Tensor | int) -> Matches:
    """Up to the `farthest` distance. Zeros match nothing."""
    count, width = tf.unstack(tf.shape(ids))
    # Copies of a row, cut one place too early each time, are that row shifted further and further.
    period = width + farthest + 1
    copies = tf.tile(tf.pad(ids, [[0, 0], [0, farthest + 1]]), [1, farthest + 1])
    shifted = tf.reshape(copies[:, period - 1 : -farthest - 1], [count, farthest, period - 1])
    own = tf.pad(tf.where(ids > 0, ids, -1), [[0, 0], [0, farthest]], constant_values=-1)
    flat = tf.cast(tf.where(tf.reshape(shifted == own[:, None], [-1]))[:, 0], tf.int32)
    number = tf.range(tf.size(flat))
    stretch = flat - number  # neighbours share it
    line = flat // (period - 1)
    length = number + 1 - tf.searchsorted(stretch, stretch)
    return Matches(line // farthest, flat % (period - 1), line % farthest + 1, length)


def most_copies(matches: Matches, rows: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return 1 + _most(matches.length // matches.distance, rows, count)


def measure_repeats(ids: tf.Tensor) -> Repeats:
    count, width = tf.unstack(tf.shape(ids))
    matches = find_matches(ids, width)
    contexts = tf.where(matches.length >= CONTEXT, 1.0, 0.0)
    earlier = tf.scatter_nd(tf.stack([matches.row, matches.place], 1), contexts, tf.shape(ids))
    return Repeats(
        most_copies(matches, matches.row, count),
        _most(matches.length, matches.row, count),
        1 + tf.reduce_max(earlier, 1),
    )


def _most(numbers: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return tf.maximum(tf.math.unsorted_segment_max(tf.cast(numbers, tf.float32), rows, count), 0.0)
