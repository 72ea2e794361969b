"""What a hypothesis may write next, whatever the network's weights: no loop and no wrong slot."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfpivot.decoding.interface import Values
from tfpivot.decoding.output_layer import IMPOSSIBLE, NEVER
from tfpivot.decoding.repeats import CONTEXT, measure_repeats
from tfpivot.decoding.slots import MOST_ADDED, Slots
from tfpivot.decoding.spelling import ZERO_LEEWAY, Spelling
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS


class Bounds(NamedTuple):
    """What each sentence's source allows its translation."""

    limit: tf.Tensor  # [sentences]: tokens, with END
    room: tf.Tensor  # [sentences, 1, distances]: a match this long may not grow
    times: tf.Tensor  # [sentences, 1, 1]: as in `Repeats`
    free_span: tf.Tensor  # [sentences, 1, 1]: a shorter match grows with no penalty
    slots: tf.Tensor  # [sentences, slots]: `Slots.bias`
    first_total: tf.Tensor  # [sentences, 1]: minus what its slots will earn
    usual: tf.Tensor  # [sentences, 1]: the length to expect


class Written(NamedTuple):
    """Both are [sentences, hypotheses, distances], from the newest token back to the tag."""

    tokens: tf.Tensor
    matches: tf.Tensor  # how many of the newest tokens equal those before this one

    @classmethod
    def start(cls, tag: tf.Tensor | int, count: tf.Tensor, width: tf.Tensor | int) -> "Written":
        return cls(tf.fill([count, width, 1], tag), tf.zeros([count, width, 1]))

    def followed_by(self, tokens: tf.Tensor) -> "Written":
        """`tokens` is [sentences, hypotheses, 1]."""
        matches = tf.where(self.tokens == tokens, self.matches + 1, 0.0)
        return Written(
            tf.concat([tokens, self.tokens], 2), tf.pad(matches, [[0, 0], [0, 0], [0, 1]])
        )


def token_counts(ids: tf.Tensor) -> tf.Tensor:
    return tf.math.count_nonzero(ids, -1, dtype=tf.float32)


def length_limits(source: tf.Tensor, values: Values) -> tf.Tensor:
    """Each sentence has its own limit, so that its batch cannot change its translation."""
    limits = tf.math.ceil(values.length_ratio * token_counts(source) + values.length_margin)
    return tf.minimum(tf.cast(limits, tf.int32), MAX_OUTPUT_TOKENS - MOST_ADDED)


class Rules:
    def __init__(self, spelling: Spelling, slots: Slots, size: int) -> None:
        """`size` is the width of a row of log-probabilities."""
        self._slots, self._size = slots, size
        leeways = np.zeros(size, np.float32)
        leeways[np.flatnonzero(spelling.zeros)] = ZERO_LEEWAY
        leeways[slots.ids] = IMPOSSIBLE  # no second time
        self._leeways = tf.constant(leeways)

    def bounds(self, source: tf.Tensor, values: Values) -> Bounds:
        limits = length_limits(source, values)
        copies, span, times = (part[:, None, None] for part in measure_repeats(source))
        distances = tf.range(1, tf.reduce_max(limits) + 1, dtype=tf.float32)
        span *= values.usual_ratio
        room = tf.minimum(distances * (copies + values.extra_copies) - 1, span + values.extra_span)
        slots = self._slots.bias(source)
        return Bounds(
            limit=limits,
            room=room,
            times=times + values.extra_times,
            free_span=tf.maximum(tf.round(span), 1.0),
            slots=slots,
            first_total=-self._slots.rewards(slots)[:, None],
            usual=values.usual_ratio * token_counts(source)[:, None],
        )

    def applied(
        self, log_probs: tf.Tensor, written: Written, bounds: Bounds, values: Values
    ) -> tf.Tensor:
        """`log_probs` as one line, with the bans and penalties added. Only a token that was written
        before can repeat anything, so the work does not grow with the vocabulary."""
        shape = tf.shape(written.tokens)
        room = bounds.room[..., : shape[2]]
        earlier = tf.reduce_sum(tf.where(written.matches >= CONTEXT, 1.0, 0.0), 2, keepdims=True)
        room = tf.where(earlier >= bounds.times, tf.minimum(room, CONTEXT), room)
        matches = written.matches - tf.gather(self._leeways, written.tokens)
        penalties = tf.where(matches >= bounds.free_span, -values.repeat_penalty, 0.0)
        changes = tf.where(matches >= room, NEVER, penalties)

        line = tf.reshape(log_probs, [-1])
        starts = tf.reshape(tf.range(0, tf.size(line), self._size), [shape[0], -1, 1])
        line = tf.tensor_scatter_nd_add(line, (starts + written.tokens)[..., None], changes)
        if not self._slots.ids:
            return line
        places = starts + self._slots.ids
        bias = tf.broadcast_to(bounds.slots[:, None], tf.shape(places))
        return tf.tensor_scatter_nd_add(line, places[..., None], bias)
