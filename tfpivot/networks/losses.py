"""Cross-entropy from decoder states. The logits are the largest tensor of a step, so the
gradient is written out to touch them as few times as possible."""

from typing import NamedTuple

import tensorflow as tf

from tfpivot.data.tokens import PAD
from tfpivot.networks.products import matmul, softmax


class TokenLosses(NamedTuple):
    """Both are [batch, time], and zero at padding."""

    cross_entropy: tf.Tensor
    divergence: tf.Tensor  # from the twin's prediction (R-Drop)


def _negative_log_likelihood(
    states: tf.Tensor, vectors: tf.Tensor, labels: tf.Tensor, twins: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """Of each label; and with `twins`, a loss that draws each prediction towards its twin's, which
    is held still. For two twins it adds up to their symmetric KL divergence, and it reuses the
    products of the first loss. These are made in the states' precision."""

    def less_twin(x: tf.Tensor) -> tf.Tensor:
        return x - tf.concat(tf.split(x, 2)[::-1], 0)

    @tf.custom_gradient
    def losses(states: tf.Tensor, vectors: tf.Tensor) -> tuple:
        table = tf.cast(vectors, states.dtype)
        probabilities = softmax(matmul(states, table, transpose_b=True))
        chosen = tf.cast(tf.gather(probabilities, labels, batch_dims=1), tf.float32)
        expected = matmul(probabilities, table)

        def gradient(*upstreams: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            upstream, pull = (tf.cast(one, states.dtype)[:, None] for one in upstreams)
            to_states = (expected - tf.gather(table, labels)) * upstream
            scaled = spread = states * upstream
            if twins:
                to_states += less_twin(expected) * pull
                spread += less_twin(states * pull)
            to_vectors = tf.cast(matmul(probabilities, spread, transpose_a=True), tf.float32)
            return to_states, to_vectors - tf.math.unsorted_segment_sum(
                tf.cast(scaled, tf.float32), labels, tf.shape(vectors)[0]
            )

        divergence = tf.zeros_like(chosen)
        if twins:
            products = tf.cast(less_twin(expected) * less_twin(states), tf.float32)
            divergence = tf.reduce_sum(products, 1) / 2
        return (-tf.math.log(tf.maximum(chosen, 1e-37)), divergence), gradient

    return losses(states, vectors)


def token_losses(
    states: tf.Tensor,
    vectors: tf.Tensor,
    labels: tf.Tensor,
    smoothing: float = 0.0,
    twins: bool = False,
) -> TokenLosses:
    """With `twins`, the second half of the rows repeats the first under other dropout."""
    places = tf.where(labels != PAD)
    real_states = tf.gather_nd(states, places)
    real_labels = tf.gather_nd(labels, places)
    losses, divergence = _negative_log_likelihood(real_states, vectors, real_labels, twins)
    if smoothing:
        # Smoothing adds the label's logit less the mean logit, and neither needs the softmax.
        lead = tf.gather(vectors, real_labels) - tf.reduce_mean(vectors, 0)
        losses += smoothing * tf.reduce_sum(tf.cast(real_states, tf.float32) * lead, 1)
    shape = tf.shape(labels, tf.int64)
    return TokenLosses(*(tf.scatter_nd(places, part, shape) for part in (losses, divergence)))
