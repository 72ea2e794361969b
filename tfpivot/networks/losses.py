"""Cross-entropy from decoder states. The logits are the largest tensor of a step, so the
gradient is written out to touch them as few times as possible."""

from typing import Any

import tensorflow as tf

from tfpivot.data.tokens import PAD


@tf.custom_gradient
def _negative_log_likelihood(states: tf.Tensor, vectors: tf.Tensor, labels: tf.Tensor) -> tuple:
    probabilities = tf.nn.softmax(tf.matmul(states, vectors, transpose_b=True))
    chosen = tf.maximum(tf.gather(probabilities, labels, batch_dims=1), 1e-37)

    def gradient(upstream: tf.Tensor) -> tuple[Any, ...]:
        scaled = states * upstream[:, None]
        to_states = tf.matmul(probabilities, vectors) - tf.gather(vectors, labels)
        to_vectors = tf.matmul(probabilities, scaled, transpose_a=True)
        to_vectors = tf.tensor_scatter_nd_sub(to_vectors, labels[:, None], scaled)
        return to_states * upstream[:, None], to_vectors, None

    return -tf.math.log(chosen), gradient


def token_losses(
    states: tf.Tensor, vectors: tf.Tensor, labels: tf.Tensor, smoothing: float = 0.0
) -> tf.Tensor:
    """Label-smoothed cross-entropy of each label, [batch, time]; zero at padding."""
    places = tf.where(labels != PAD)
    real_states = tf.cast(tf.gather_nd(states, places), tf.float32)
    real_labels = tf.gather_nd(labels, places)
    losses = _negative_log_likelihood(real_states, vectors, real_labels)
    if smoothing:
        # Smoothing adds the label's logit less the mean logit, and neither needs the softmax.
        lead = tf.gather(vectors, real_labels) - tf.reduce_mean(vectors, 0)
        losses += smoothing * tf.reduce_sum(real_states * lead, 1)
    return tf.scatter_nd(places, losses, tf.shape(labels, tf.int64))
