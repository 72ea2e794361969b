"""How far a stage has come, and the learning rate there."""

from dataclasses import dataclass, replace

from tfpivot.config import TrainingConfig

COOLDOWN_AFTER_STALL = 0.2  # of the steps made so far
LONGEST_WARM_UP = 0.25  # of training: a short run must not spend itself warming up


@dataclass(frozen=True)
class Headway:
    """How far the rise and fall of the rate has come."""

    progress: float = 0.0
    steps: int = 0  # since the rise began
    # Where the rise began. Above 0 for weights that were trained before, and have no moments.
    start: float = 0.0

    @classmethod
    def restarting_at(cls, progress: float) -> "Headway":
        return cls(progress, 0, progress)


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
    fewest_steps: int = 1  # before the time limit can end it
    carried: Headway = Headway()
    share_of_rest: float = 1.0  # of what the stages before have left of the rise and fall

    def stall(self, step: int) -> None:
        if self.stalled_at is None:
            self.stalled_at = step

    def progress(self, step: int, now: float) -> float:
        by_time = (now - self.start_seconds) / self.seconds if self.seconds else 0.0
        by_steps = step / self.steps if self.steps else 0.0
        return min(1.0, max(min(by_time, step / self.fewest_steps), by_steps))

    def progress_with_earlier(self, step: int, now: float) -> float:
        """Counts the work that the stage had done before it was restarted."""
        return self.carried.start + (1 - self.carried.start) * self.progress(step, now)

    def ended(self, step: int, now: float) -> bool:
        return step > 0 and (self.progress(step, now) >= 1 or self._left_after_stall(step) <= 0)

    def rate(self, step: int, now: float, settings: TrainingConfig) -> float:
        so_far = self.reached(step, now)
        since_start = (so_far.progress - so_far.start) / (1 - so_far.start)
        warm = max((so_far.steps + 1) / (settings.warmup_steps + 1), since_start / LONGEST_WARM_UP)
        cool = min(1.0, (1 - so_far.progress) / self.cooldown) if self.cooldown else 1.0
        return settings.learning_rate * min(warm, cool * self._left_after_stall(step))

    def reached(self, step: int, now: float) -> Headway:
        before = self.carried
        own = (1 - before.progress) * self.share_of_rest * self.progress(step, now)
        return replace(before, progress=before.progress + own, steps=before.steps + step)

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
