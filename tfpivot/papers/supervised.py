"""The papers' baseline on true pairs, with a network for each direction."""

from functools import partial

import tensorflow as tf

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.method import Method
from tfpivot.training.stage import Stage


def parallel_stage(method: Method, name: str, direction: Direction, share: float) -> Stage:
    settings, records = method.config.training, method.pair_records(direction)
    return Stage(
        f"{name} {signature_name(direction)}",
        share,
        {"cross_entropy": Likelihood(method.networks[direction], settings.label_smoothing)},
        batches=lambda this, _: tf.data.Dataset.zip(
            {"cross_entropy": records.batches(settings, this.seed)}
        ),
        validate=partial(method.score_dev, [direction]),
    )


class Supervised(Method):
    def stages(self) -> list[Stage]:
        return [parallel_stage(self, "supervised", d, 1.0) for d in self.directions()]
