"""A loss over some weights, and the train_step that lowers it on any number of devices."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpivot.config import TrainingConfig
from tfpivot.data.examples import Batch, trimmed
from tfpivot.training.devices import Devices, Part, replica_index
from tfpivot.training.optimiser import Optimiser, apply_gradients

Measures = dict[str, tf.Tensor]


class Step(NamedTuple):
    batch: Any
    learning_rate: tf.Tensor
    seed: tf.Tensor  # int64


class Pass(NamedTuple):
    """One forward pass over a part of the batch."""

    part: Part
    seed: tf.Tensor  # int64 [1], for dropout
    training: bool

    def rows_of(self, batch: Batch) -> Batch:
        return trimmed({name: tf.gather(column, self.part.rows) for name, column in batch.items()})


class Objective(keras.Model):
    """Subclasses say what is optimised, in `measure`. Only `trained` models change."""

    measures: tuple[str, ...] = ("loss",)
    splits_well = True  # does a CPU gain from working on parts of a batch side by side?

    def __init__(self, trained: list[keras.Model]) -> None:
        super().__init__(autocast=False)
        self.trained = trained

    def measure(self, batch: Any, this: Pass) -> Measures:
        """This part's share of each of `measures`. The parts' shares add up to the batch's mean."""
        raise NotImplementedError

    def row_count(self, batch: Any) -> tf.Tensor:
        return tf.shape(batch["target"])[0]

    def target_tokens(self, batch: Any) -> tf.Tensor:
        return tf.math.count_nonzero(batch["target"][:, 1:])

    def prepare(
        self, settings: TrainingConfig, devices: Devices, optimiser: Optimiser | None = None
    ) -> None:
        """Objectives that train the same weights are given one `optimiser`."""
        optimiser = optimiser or Optimiser(settings.optimiser)
        self._clip_norm = settings.clip_norm
        # Accumulation is asked for to save memory, so its parts go one after another.
        side_by_side = self.splits_well and settings.accumulation == 1
        self._concurrent = devices.concurrent_parts if side_by_side else 1
        self._passes = settings.accumulation * self._concurrent
        self._replicas = devices.replicas
        with devices.strategy.scope():
            self._optimisers = [optimiser.of(weight) for weight in self.trained_weights()]

    def train_step(self, data: Step) -> Measures:
        measures, gradients = self._own_gradients(data)
        measures, gradients = tf.distribute.get_replica_context().all_reduce(
            "SUM", (measures, gradients)
        )
        # Keras optimisers clip each replica's gradient before the sum, which changes the result.
        norm = tf.linalg.global_norm(gradients)
        if self._clip_norm:
            gradients, _ = tf.clip_by_global_norm(gradients, self._clip_norm, norm)
        precision = self.trained[0].compute_dtype
        apply_gradients(self._optimisers, gradients, data.learning_rate, precision)
        return measures | {"gradient_norm": norm}

    def test_step(self, data: Any) -> Measures:
        whole = Part.of(self.row_count(data), 0, 1)
        return self.measure(data, Pass(whole, tf.zeros([1], tf.int64), training=False))

    def trained_weights(self) -> list[keras.Variable]:
        return [weight for model in self.trained for weight in model.trainable_weights]

    def _own_gradients(self, data: Step) -> tuple[Measures, list[tf.Tensor]]:
        weights = [weight.value for weight in self.trained_weights()]
        parts = self._replicas * self._passes
        first = replica_index() * self._passes

        def one_pass(number: tf.Tensor | int) -> tuple[Measures, list[tf.Tensor]]:
            part = Part.of(self.row_count(data.batch), first + number, parts)
            seed = data.seed * parts + tf.cast(first + number, tf.int64)
            with tf.GradientTape(watch_accessed_variables=False) as tape:
                tape.watch(weights)
                shares = self.measure(data.batch, Pass(part, seed[None], training=True))
                shares = {name: shares[name] * part.weight for name in self.measures}
            gradients = tape.gradient(shares["loss"], weights, unconnected_gradients="zero")
            return shares, [tf.reshape(g, w.shape) for g, w in zip(gradients, weights, strict=True)]

        if self._passes == 1:
            return one_pass(0)
        zeros = (dict.fromkeys(self.measures, 0.0), [tf.zeros(weight.shape) for weight in weights])
        return tf.while_loop(
            lambda number, _: number < self._passes,
            lambda number, sums: (
                number + 1,
                tf.nest.map_structure(tf.add, sums, one_pass(number)),
            ),
            (0, zeros),
            parallel_iterations=self._concurrent,
        )[1]
