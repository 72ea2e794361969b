"""Plain training on parallel text."""

from functools import partial

import tensorflow as tf

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.data.examples import Batch
from tfpivot.networks.losses import token_losses
from tfpivot.networks.network import Network
from tfpivot.training.method import Method
from tfpivot.training.objective import Measures, Objective, Pass
from tfpivot.training.stage import Stage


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
        states = self.network([source, target[:, :-1], this.seed], training=this.training)
        losses = token_losses(states, self.network.output_vectors(), target[:, 1:], self.smoothing)
        return tf.reduce_sum(losses, 1)


def parallel_stage(method: Method, name: str, directions: list[Direction], share: float) -> Stage:
    """Trains the one network that serves `directions` on their true pairs."""
    settings, records = method.config.training, method.pair_records(directions)
    return Stage(
        name,
        share,
        {"cross_entropy": Likelihood(method.networks[directions[0]], settings.label_smoothing)},
        batches=lambda this, _: tf.data.Dataset.zip(
            {"cross_entropy": records.batches(settings, this.seed)}
        ),
        validate=partial(method.score_dev, directions),
    )


class Supervised(Method):
    def stages(self) -> list[Stage]:
        if self.config.network.shared:
            return [parallel_stage(self, "supervised", self.directions(), 1.0)]
        return [
            parallel_stage(self, f"supervised {signature_name(direction)}", [direction], 1.0)
            for direction in self.directions()
        ]
