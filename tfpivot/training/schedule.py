"""How far a stage has come, and the learning rate there."""

from dataclasses import dataclass

from tfpivot.config import TrainingConfig

COOLDOWN_AFTER_STALL = 0.2  # of the steps made so far


@dataclass(frozen=True)
class Headway:
    """How far the stages before have taken the rise and fall of the rate."""

    progress: float = 0.0
    steps: int = 0


@dataclass
class Schedule:
    """A stage ends at its time limit or its step limit, whichever it meets first.

    Consecutive stages that train the same weights share one rise and fall of the rate.
    """

    start_seconds: float
    seconds: float | None
    steps: int | None
    cooldown: float
    stalled_at: int | None = None
    carried: Headway = Headway()
    share_of_rest: float = 1.0  # of what the stages before have left of the rise and fall

    def limit_steps(self, steps: float) -> None:
        self.steps = max(1, round(min(steps, self.steps or steps)))

    def stall(self, step: int) -> None:
        if self.stalled_at is None:
            self.stalled_at = step

    def progress(self, step: int, now: float) -> float:
        by_time = (now - self.start_seconds) / self.seconds if self.seconds else 0.0
        return min(1.0, max(by_time, step / self.steps if self.steps else 0.0))

    def ended(self, step: int, now: float) -> bool:
        return step > 0 and (self.progress(step, now) >= 1 or self._left_after_stall(step) <= 0)

    def rate(self, step: int, now: float, settings: TrainingConfig) -> float:
        so_far = self.reached(step, now)
        # A short stage must not spend itself warming up.
        warm = min(1.0, max((so_far.steps + 1) / (settings.warmup_steps + 1), 4 * so_far.progress))
        cool = min(1.0, (1 - so_far.progress) / self.cooldown) if self.cooldown else 1.0
        return settings.learning_rate * min(warm, cool * self._left_after_stall(step))

    def reached(self, step: int, now: float) -> Headway:
        own = (1 - self.carried.progress) * self.share_of_rest * self.progress(step, now)
        return Headway(self.carried.progress + own, self.carried.steps + step)

    @property
    def hands_over(self) -> bool:
        """The next stage goes on at the rate that this one ends with."""
        return self.share_of_rest < 1

    def _left_after_stall(self, step: int) -> float:
        if self.stalled_at is None:
            return 1.0
        if self.hands_over or not self.cooldown:
            return 0.0
        return 1 - (step - self.stalled_at) / (COOLDOWN_AFTER_STALL * self.stalled_at)
