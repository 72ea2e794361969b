"""The objective of plain translation."""

import tensorflow as tf

from tfpivot.data.examples import Batch
from tfpivot.networks.network import Network
from tfpivot.training.objective import Measures, Objective, Pass


class Likelihood(Objective):
    """Cross-entropy per target token, each example scaled by its weight."""

    def __init__(self, network: Network, smoothing: float) -> None:
        super().__init__([network])
        self.network, self.smoothing = network, smoothing

    def measure(self, batch: Batch, this: Pass) -> Measures:
        own = this.rows_of(batch)
        total = tf.reduce_sum(
            self.sentence_losses(own["source"], own["target"], this) * own["weight"]
        )
        return {"loss": total / tf.cast(self.target_tokens(batch), tf.float32)}

    def sentence_losses(self, source: tf.Tensor, target: tf.Tensor, this: Pass) -> tf.Tensor:
        losses = self.network.token_losses(source, target, this.seed, this.training, self.smoothing)
        return tf.reduce_sum(losses, 1)
