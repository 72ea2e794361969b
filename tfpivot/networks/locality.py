"""Relative positions as a fixed preference of self-attention for near tokens, in the manner of
ALiBi. Left to find its neighbours from absolute positions, a network needs far more pairs."""

import tensorflow as tf

REACH = 32  # tokens; all that are farther count as this far
# Where a head looks, from its own token, and what each token away from there costs its score.
# Any number of heads is spread over these, so the first is always there to tell left from right.
ENCODER_HEADS = [(-1, 1.0), (1, 1.0), (0, 0.25), (0, 0.03)]
DECODER_HEADS = [(-1, 1.0), (0, 0.4), (0, 0.1), (0, 0.0)]


def nearness(offsets: tf.Tensor, heads: int, in_encoder: bool) -> tf.Tensor:
    """[heads, queries, keys], from each key's position less its query's."""
    kinds = ENCODER_HEADS if in_encoder else DECODER_HEADS
    chosen = [kinds[head * len(kinds) // heads] for head in range(heads)]
    focus, slope = (
        tf.constant(part, tf.float32)[:, None, None] for part in zip(*chosen, strict=True)
    )
    return -slope * tf.abs(tf.cast(tf.clip_by_value(offsets, -REACH, REACH), tf.float32) - focus)
