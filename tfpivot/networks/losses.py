"""Cross-entropy from decoder states. The logits are the largest tensor of a step, so the
gradient is written out to touch them as few times as possible."""

from typing import Any

import tensorflow as tf

from tfpivot.data.tokens import PAD
from tfpivot.networks.products import matmul, softmax


@tf.custom_gradient
def _negative_log_likelihood(states: tf.Tensor, vectors: tf.Tensor, labels: tf.Tensor) -> tuple:
    """The products are made in the states' precision."""
    table = tf.cast(vectors, states.dtype)
    probabilities = softmax(matmul(states, table, transpose_b=True))
    chosen = tf.cast(tf.gather(probabilities, labels, batch_dims=1), tf.float32)

    def gradient(upstream: tf.Tensor) -> tuple[Any, ...]:
        upstream = tf.cast(upstream, states.dtype)[:, None]
        scaled = states * upstream
        to_states = matmul(probabilities, table) - tf.gather(table, labels)
        to_vectors = tf.cast(matmul(probabilities, scaled, transpose_a=True), tf.float32)
        to_vectors -= tf.math.unsorted_segment_sum(
            tf.cast(scaled, tf.float32), labels, tf.shape(vectors)[0]
        )
        return to_states * upstream, to_vectors, None

    return -tf.math.log(tf.maximum(chosen, 1e-37)), gradient


def token_losses(
    states: tf.Tensor, vectors: tf.Tensor, labels: tf.Tensor, smoothing: float = 0.0
) -> tf.Tensor:
    """Label-smoothed cross-entropy of each label, [batch, time]; zero at padding."""
    places = tf.where(labels != PAD)
    real_states = tf.gather_nd(states, places)
    real_labels = tf.gather_nd(labels, places)
    losses = _negative_log_likelihood(real_states, vectors, real_labels)
    if smoothing:
        # Smoothing adds the label's logit less the mean logit, and neither needs the softmax.
        lead = tf.gather(vectors, real_labels) - tf.reduce_mean(vectors, 0)
        losses += smoothing * tf.reduce_sum(tf.cast(real_states, tf.float32) * lead, 1)
    return tf.scatter_nd(places, losses, tf.shape(labels, tf.int64))
