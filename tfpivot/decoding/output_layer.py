"""From decoder states to the best next tokens."""

import numpy as np
import tensorflow as tf

from tfpivot.data.tokens import END, PAD

NEVER = float("-inf")
IMPOSSIBLE = -1e9  # where a number must be finite
GROUP = 32


class OutputLayer:
    """Next-token logits, with padding and language tags ruled out."""

    def __init__(self, vectors: tf.Tensor, tags: list[int]) -> None:
        tokens = vectors.shape[0]
        self.size = max(tokens + -tokens % GROUP, 2 * GROUP)
        self._last_token = tokens - 1
        self._padding = [[0, 0], [0, self.size - tokens]]
        self._kernel = tf.pad(tf.transpose(vectors), self._padding)
        biases = np.zeros([2, self.size], np.float32)  # for the first token, and for the rest
        biases[:, [PAD, *tags, *range(tokens, self.size)]] = NEVER
        biases[0, END] = NEVER  # some text never translates to nothing
        self._biases = tf.constant(biases)

    def logits(
        self, states: tf.Tensor, position: tf.Tensor, extra: tf.Tensor | None = None
    ) -> tf.Tensor:
        bias = tf.gather(self._biases, tf.minimum(position, 1))
        logits = tf.nn.bias_add(tf.matmul(states, self._kernel), bias)
        return logits if extra is None else logits + tf.pad(extra, self._padding)

    def best_continuations(
        self, log_probs: tf.Tensor, totals: tf.Tensor, width: tf.Tensor | int
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Each sentence's best (total log-probability, parent, token). Twice the beam's width
        leaves enough to go on with, even if every hypothesis ends here.

        The best tokens lie in the groups with the best maxima, and a maximum is far cheaper
        than a top-k, so only those groups are ranked.
        """
        groups, count = self.size // GROUP, 2 * width
        grouped = tf.reshape(log_probs, [-1, width * groups, GROUP])
        peaks = tf.reshape(tf.reduce_max(grouped, 2), [-1, width, groups]) + totals[..., None]
        _, chosen = tf.math.top_k(tf.reshape(peaks, [-1, width * groups]), count)
        before = pick(totals, chosen // groups)[..., None]
        members = tf.reshape(pick(grouped, chosen) + before, [-1, count * GROUP])
        best, places = tf.math.top_k(members, count)
        flat = pick(chosen, places // GROUP) * GROUP + places % GROUP
        # A tiny vocabulary may not fill a wide beam, and then padding would pass for tokens.
        return best, flat // self.size, tf.minimum(flat % self.size, self._last_token)

    def likeliest(self, log_probs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each hypothesis's best (log-probability, token). tf.argmax is not vectorised on a CPU,
        but the maximum of a group is."""
        grouped = tf.reshape(log_probs, [-1, self.size // GROUP, GROUP])
        group = tf.argmax(tf.reduce_max(grouped, 2), 1, tf.int32)
        members = pick(grouped, group)
        return tf.reduce_max(members, 1), group * GROUP + tf.argmax(members, 1, tf.int32)


def pick(rows: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """From each row, what stands at that row's `places`."""
    return tf.gather(rows, places, axis=1, batch_dims=1)
