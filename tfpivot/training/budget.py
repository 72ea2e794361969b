"""What a run may spend, and how much of its time is left for training. No TensorFlow."""

from dataclasses import dataclass
from typing import Self

from tfpivot.config import TrainingConfig

FEWEST_STEPS = 200  # under a time budget, however short
LEAST_TRAINING_SHARE = 0.5  # of the time, however long preparing and exporting take

EXPORT_SECONDS = 20.0
FINAL_VALIDATIONS = 3  # of the last weights, their mean and the best checkpoint
SCORING_COST = 2.0  # of translating a token with the plain beam, in tokens trained on


@dataclass(frozen=True)
class Budget:
    minutes: float | None
    steps: int | None
    epochs: int

    @classmethod
    def of(cls, settings: TrainingConfig) -> Self:
        return cls(settings.max_minutes, settings.max_steps, settings.max_epochs)


@dataclass
class Deadline:
    """When training ends, in the run's seconds."""

    run_ends: float
    least_training: float
    training_began: float | None = None  # once the first step has been traced and taken
    closing: float = EXPORT_SECONDS  # what the final validations, export and scoring should take

    @classmethod
    def of(cls, budget: Budget, spent: float) -> Self | None:
        if not budget.minutes:
            return None
        return cls(budget.minutes * 60, (budget.minutes * 60 - spent) * LEAST_TRAINING_SHARE)

    @property
    def training_ends(self) -> float:
        return max(self.run_ends - self.closing, (self.training_began or 0) + self.least_training)

    def expect(self, validation_seconds: float, scoring_as_training: float) -> None:
        """`scoring_as_training` is how long training takes over as many tokens as are scored."""
        self.closing = (
            FINAL_VALIDATIONS * validation_seconds
            + EXPORT_SECONDS
            + SCORING_COST * scoring_as_training
        )
