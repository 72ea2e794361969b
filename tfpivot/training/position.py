"""Where a run is, and how its budget is spread over what is left. No TensorFlow."""

from dataclasses import dataclass, field

from tfpivot.scoring.findings import Measurement, StageResult
from tfpivot.training.budget import FEWEST_STEPS, Budget, Deadline
from tfpivot.training.schedule import Headway, Schedule


@dataclass
class StagePosition:
    schedule: Schedule
    step: int = 0
    round: int = 0
    round_progress: float | None = None  # None until the round's data has been generated
    batch: int = 0
    steps_per_round: int | None = None  # known after the first
    tokens: int = 0
    validations: int = 0
    seconds_validating: float = 0.0
    since_best: int = 0
    best_score: float | None = None
    start_score: float | None = None  # of the weights it began with, if those compete


@dataclass
class Position:
    """There is no random state: every draw is a function of the seed and this position."""

    step: int = 0
    seconds: float = 0.0
    budget: Budget | None = None
    deadline: Deadline | None = None
    stage: StagePosition | None = None  # None between stages
    stages_done: list[str] = field(default_factory=list)
    carried: Headway = Headway()  # into the next stage
    finished: bool = False
    reopened_at: float = 0.0  # the share of this budget that was spent under a smaller one
    results: list[StageResult] = field(default_factory=list)
    history: list[Measurement] = field(default_factory=list)

    def share_spent(self, budget: Budget) -> float:
        """Of a new budget. One of epochs alone is compared with the last."""
        assert self.budget
        limits = ((self.seconds / 60, budget.minutes), (self.step, budget.steps))
        shares = [spent / limit for spent, limit in limits if limit]
        return max(shares, default=self.budget.epochs / budget.epochs if self.finished else 0.0)

    def adopt(self, budget: Budget) -> None:
        """A finished run is unfinished again under a new budget, which it must not have spent."""
        if budget == self.budget:
            return
        if self.budget and self.finished:
            self.reopened_at = self.share_spent(budget)
            self.finished, self.stages_done = False, []
            self.carried = Headway.restarting_at(self.reopened_at)
        if self.budget and self.stage:
            self.stage.schedule.stalled_at, self.stage.since_best = None, 0
        self.budget, self.deadline = budget, Deadline.of(budget, self.seconds)

    def limit_stage(self, share_of_rest: float, rounds_per_epoch: float) -> None:
        """Gives the stage its share of what was left when it began."""
        here, budget = self.stage, self.budget
        assert here and budget
        schedule, limits = here.schedule, []
        steps_before = self.step - here.step
        if budget.steps:
            limits.append((budget.steps - steps_before) * share_of_rest)
        if here.steps_per_round:
            epochs = budget.epochs * (1 - schedule.carried.start)
            limits.append(here.steps_per_round * rounds_per_epoch * epochs)
        schedule.steps = max(1, round(min(limits))) if limits else None
        schedule.seconds = None
        if self.deadline:
            left = self.deadline.training_ends - schedule.start_seconds
            schedule.seconds = max(left * share_of_rest, 1e-3)
            schedule.fewest_steps = max(1, round((FEWEST_STEPS - steps_before) * share_of_rest))
