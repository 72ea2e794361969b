"""What a method hands to the training loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from tfpivot.data.examples import Examples
from tfpivot.training.devices import Devices
from tfpivot.training.objective import Measures, Objective, Step

Generated = dict[str, Examples]


@dataclass(frozen=True)
class Round:
    number: int
    seed: int
    progress: float  # how much of its stage was done when it began, from 0 to 1


@dataclass
class Validation:
    score: float  # higher is better; it alone chooses checkpoints and stops a stage
    values: dict[str, float]
    samples: dict[str, list[str]] = field(default_factory=dict)  # lines for TensorBoard
    # Scores of models that work alone, and so may each end the stage with their own best weights.
    by_model: dict[str, float] = field(default_factory=dict)

    @property
    def is_blind(self) -> bool:
        """There was nothing to validate on."""
        return not self.values


@dataclass
class Stage:
    """Training goes in rounds: `generate` may make data with the model as it is, then one pass
    is made over `batches`, whose elements hold a batch for each objective, taken in turn."""

    name: str  # a checkpoint knows it by this, so no two of a method have the same
    share: float  # of the budget
    objectives: dict[str, Objective]
    batches: Callable[[Round, Generated], tf.data.Dataset]
    validate: Callable[[], Validation]
    generate: Callable[[Round], Generated] = lambda _: {}
    rounds_per_epoch: float = 1.0
    may_keep_start: bool = False  # the weights it began with compete with its checkpoints

    def share_beside(self, others: Iterable["Stage"]) -> float:
        return self.share / (self.share + sum(other.share for other in others))

    def trains_the_weights_of(self, other: "Stage") -> bool:
        return self._trained() == other._trained()

    def _trained(self) -> set[int]:
        return {
            id(w) for objective in self.objectives.values() for w in objective.trained_weights()
        }


def last_to_train_their_weights(stages: list[Stage]) -> list[Stage]:
    return [
        stage
        for number, stage in enumerate(stages, 1)
        if not any(map(stage.trains_the_weights_of, stages[number:]))
    ]


def compile_step(stage: Stage, devices: Devices, batch_spec: Any) -> Callable[..., Measures]:
    """`step(batches, learning_rate, seed)`: each objective's train_step in turn."""

    def on_replica(batches: Any, rate: tf.Tensor, seed: tf.Tensor) -> Measures:
        measured = {"tokens": tf.constant(0, tf.int64)}
        for name, objective in stage.objectives.items():
            measures = objective.train_step(Step(batches[name], rate, seed))
            measured[f"loss/{name}"] = measures.pop("loss")
            measured[f"optimiser/gradient_norm/{name}"] = measures.pop("gradient_norm")
            measured |= {f"{key}/{name}": value for key, value in measures.items()}
            measured["tokens"] += objective.target_tokens(batches[name])
        return measured

    scalars = [tf.TensorSpec([], dtype) for dtype in (tf.float32, tf.int64)]
    return tf.function(
        lambda *arguments: devices.run(on_replica, *arguments),
        [batch_spec, *scalars],
        autograph=False,
    )
