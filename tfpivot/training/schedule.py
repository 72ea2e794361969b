"""How far a stage has come, and the learning rate there."""

from dataclasses import dataclass

from tfpivot.config import TrainingConfig

COOLDOWN_AFTER_STALL = 0.2  # of the steps made so far


@dataclass
class Schedule:
    """A stage ends at its time limit or its step limit, whichever it meets first."""

    start_seconds: float
    seconds: float | None
    steps: int | None
    cooldown: float
    stalled_at: int | None = None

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
        progress = self.progress(step, now)
        # A short stage must not spend itself warming up.
        warm = min(1.0, max((step + 1) / (settings.warmup_steps + 1), 4 * progress))
        cool = min(1.0, (1 - progress) / self.cooldown) if self.cooldown else 1.0
        return settings.learning_rate * min(warm, cool * self._left_after_stall(step))

    def _left_after_stall(self, step: int) -> float:
        if self.stalled_at is None:
            return 1.0
        if not self.cooldown:
            return 0.0
        return 1 - (step - self.stalled_at) / (COOLDOWN_AFTER_STALL * self.stalled_at)
