"""From decoder states to the best next tokens."""

import tensorflow as tf

from tfpivot.data.tokens import END, PAD

IMPOSSIBLE = -1e9
GROUP = 32


class OutputLayer:
    """Next-token log-probabilities, with padding and language tags ruled out."""

    def __init__(self, vectors: tf.Tensor, tags: list[int]) -> None:
        tokens = vectors.shape[0]
        self.size = max(tokens + -tokens % GROUP, 2 * GROUP)
        self._kernel = tf.transpose(tf.pad(vectors, [[0, self.size - tokens], [0, 0]]))
        banned = [PAD, *tags, *range(tokens, self.size)]
        later = tf.reduce_sum(tf.one_hot(banned, self.size), 0) * IMPOSSIBLE
        # Some text never translates to nothing.
        self._biases = tf.stack([later + tf.one_hot(END, self.size) * IMPOSSIBLE, later])

    def logits(self, states: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
        bias = tf.gather(self._biases, tf.minimum(position, 1))
        return tf.nn.bias_add(tf.matmul(states, self._kernel), bias)

    def best_continuations(
        self, logits: tf.Tensor, totals: tf.Tensor, width: tf.Tensor | int, count: tf.Tensor | int
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Each sentence's `count` best (total log-probability, parent row, token).

        The best tokens lie in the groups with the best maxima, and a maximum is far cheaper
        than a top-k, so only those groups are ranked.
        """
        groups = self.size // GROUP
        grouped = tf.reshape(tf.nn.log_softmax(logits), [-1, GROUP])
        peaks = tf.reshape(tf.reduce_max(grouped, 1), [-1, groups]) + totals[:, None]
        _, chosen = tf.math.top_k(tf.reshape(peaks, [-1, width * groups]), count)
        chosen += tf.range(0, tf.shape(grouped)[0], width * groups)[:, None]
        candidates = tf.gather(grouped, chosen) + tf.gather(totals, chosen // groups)[..., None]
        best, places = tf.math.top_k(tf.reshape(candidates, [-1, count * GROUP]), count)
        flat = tf.gather(chosen, places // GROUP, batch_dims=1) * GROUP + places % GROUP
        return best, flat // self.size, flat % self.size


def likeliest(log_probs: tf.Tensor) -> tf.Tensor:
    """tf.argmax is not vectorised on a CPU, but the maximum of a group is."""
    grouped = tf.reshape(log_probs, [-1, log_probs.shape[1] // GROUP, GROUP])
    group = tf.argmax(tf.reduce_max(grouped, 2), 1, tf.int32)
    return group * GROUP + tf.argmax(tf.gather(grouped, group, batch_dims=1), 1, tf.int32)
