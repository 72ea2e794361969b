"""The objective of plain translation."""

import tensorflow as tf

from tfpivot.data.examples import Batch
from tfpivot.networks.network import Network
from tfpivot.training.objective import Measures, Objective, Pass


class Likelihood(Objective):
    """Cross-entropy per target token, each example scaled by its weight. With `consistency`, each
    pair goes through twice, and that much of the two predictions' divergence is added."""

    def __init__(self, network: Network, smoothing: float, consistency: float = 0.0) -> None:
        super().__init__([network])
        self.network, self.smoothing, self.consistency = network, smoothing, consistency

    def measure(self, batch: Batch, this: Pass) -> Measures:
        own = this.rows_of(batch)
        total = tf.reduce_sum(
            self.sentence_losses(own["source"], own["target"], this) * own["weight"]
        )
        return {"loss": total / tf.cast(self.target_tokens(batch), tf.float32)}

    def sentence_losses(self, source: tf.Tensor, target: tf.Tensor, this: Pass) -> tf.Tensor:
        twins = this.training and self.consistency > 0
        if twins:
            source, target = tf.tile(source, [2, 1]), tf.tile(target, [2, 1])
        losses, divergence = self.network.token_losses(
            source, target, this.seed, this.training, self.smoothing, twins
        )
        if twins:
            losses = tf.add_n(tf.split(losses + self.consistency * divergence, 2)) / 2
        return tf.reduce_sum(losses, 1)
