"""The one training loop: budget, rounds, validation, checkpoints and stopping."""

import itertools
import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.errors import UserError
from tfpivot.scoring.findings import Measurement, StageResult
from tfpivot.training.checkpoint import (
    Arrays,
    Checkpoint,
    Position,
    StagePosition,
    restore,
    snapshot,
)
from tfpivot.training.devices import Devices
from tfpivot.training.final_weights import Candidate, best_for_each_model, joined
from tfpivot.training.optimiser import Optimiser
from tfpivot.training.schedule import Headway, Schedule
from tfpivot.training.stage import Round, Stage, Validation, compile_step
from tfpivot.training.summaries import Summaries

log = logging.getLogger(__name__)

WRAP_UP_SHARE = 0.01  # of the time budget, kept for choosing the final weights


class Trainer:
    def __init__(
        self,
        config: Config,
        devices: Devices,
        weights: dict[str, keras.Variable],
        summaries: Summaries,
        checkpoint_path: Path,
        resumed: Checkpoint | None,
        started: float,
    ) -> None:
        """`started` is the `time.monotonic()` from which a new run's budget counts."""
        self._settings, self._seed = config.training, config.seed
        self._devices, self._weights, self._summaries = devices, weights, summaries
        self._checkpoint_path = checkpoint_path
        self.position = resumed.position if resumed else Position()
        self._kept: dict[str, Arrays] = dict(resumed.groups) if resumed else {}
        if resumed:
            restore(weights, self._kept.pop("weights"))
        self._optimiser: dict[str, tf.Variable] = {}
        self._origin = time.monotonic() - self.position.seconds if resumed else started
        self._saved = time.monotonic()
        self._signal = 0

    def train(self, stages: list[Stage]) -> None:
        whole = sum(stage.share for stage in stages)
        self._prepare(stages)
        with self._deferring_signals():
            for number in range(len(self.position.results), len(stages)):
                stage = stages[number]
                validations = max(2, round(self._settings.validations * stage.share / whole))
                self._begin(stage, stages[number + 1 :])
                self._train_stage(stage, validations)
                self._finish(stage)
                if number == len(stages) - 1:
                    self.position.finished, self._optimiser = True, {}
                self._save()
                self._tick()

    def _prepare(self, stages: list[Stage]) -> None:
        optimiser = Optimiser(self._settings.optimiser)
        for stage in stages:
            for objective in stage.objectives.values():
                objective.prepare(self._settings, self._devices, optimiser)
        self._optimiser = optimiser.state(self._weights)
        if stored := self._kept.pop("optimiser", None):
            restore(self._optimiser, stored)

    def _begin(self, stage: Stage, later: list[Stage]) -> None:
        settings, position = self._settings, self.position
        if position.stage:
            log.info("Resuming %s at step %d.", stage.name, position.step)
            return
        self._tick()
        share_of_rest = stage.share_beside(later)
        schedule = Schedule(
            position.seconds, None, None, settings.cooldown, carried=position.carried
        )
        schedule.share_of_rest = stage.share_beside(
            itertools.takewhile(stage.trains_the_weights_of, later)
        )
        if settings.max_minutes:
            left = settings.max_minutes * 60 * (1 - WRAP_UP_SHARE) - position.seconds
            schedule.seconds = max(left * share_of_rest, 1e-3)
        if settings.max_steps:
            schedule.limit_steps((settings.max_steps - position.step) * share_of_rest)
        position.stage = StagePosition(schedule)
        if stage.may_keep_start:
            # Not as the best so far: until its rate falls, a stage that is learning well can
            # trail a start that was cooled or averaged, and would be stopped for it.
            position.stage.start_score = self._validate(stage, "at the start").score
            self._kept["start"] = snapshot(self._weights)

    def _train_stage(self, stage: Stage, validations: int) -> None:
        here = self.position.stage
        assert here
        step: Callable[..., Any] | None = None
        while not here.schedule.ended(here.step, self.position.seconds):
            batches = self._round_batches(stage, here)
            step = step or compile_step(stage, self._devices, batches.element_spec)
            asked = time.monotonic()
            for batch in batches.skip(here.batch).prefetch(4):
                self._step(stage, here, step, batch, waited=time.monotonic() - asked)
                progress = here.schedule.progress(here.step, self.position.seconds)
                if progress < 1 and int(progress * validations) > here.validations:
                    here.validations = int(progress * validations)
                    self._compete(stage, here)
                if here.schedule.ended(here.step, self.position.seconds):
                    return
                if time.monotonic() - self._saved > self._settings.checkpoint_seconds:
                    self._save()
                self._tick()
                asked = time.monotonic()
            if not here.batch:
                raise UserError(f"{stage.name}: the data gives no batch; add more sentences")
            rounds = self._settings.max_epochs * stage.rounds_per_epoch
            if here.round == 0:
                here.schedule.limit_steps(here.step * rounds)
            here.round, here.round_progress, here.batch = here.round + 1, None, 0

    def _round_batches(self, stage: Stage, here: StagePosition) -> tf.data.Dataset:
        fresh = here.round_progress is None
        if here.round_progress is None:
            here.round_progress = here.schedule.progress(here.step, self.position.seconds)
        entropy = [self._seed, len(self.position.results), here.round]
        this = Round(
            here.round, int(np.random.default_rng(entropy).integers(2**30)), here.round_progress
        )
        if fresh:
            self._kept |= {f"generated:{name}": made for name, made in stage.generate(this).items()}
        generated = {
            name.removeprefix("generated:"): group
            for name, group in self._kept.items()
            if name.startswith("generated:")
        }
        return stage.batches(this, generated)

    def _step(
        self, stage: Stage, here: StagePosition, step: Callable, batch: Any, waited: float
    ) -> None:
        began, position = time.monotonic(), self.position
        rate = here.schedule.rate(here.step, position.seconds, self._settings)
        measured = step(batch, rate, (self._seed << 24) + position.step)
        values = {name: float(value) for name, value in measured.items()}
        if not all(map(math.isfinite, values.values())):
            raise _diverged(position.step + 1)
        position.step, here.step, here.batch = position.step + 1, here.step + 1, here.batch + 1
        tokens = round(values.pop("tokens"))
        self._summaries.add_step(
            values | {"optimiser/rate": rate}, tokens, time.monotonic() - began, waited
        )
        if self._summaries.due():
            self._report_steps(stage, here)

    def _report_steps(self, stage: Stage, here: StagePosition) -> None:
        position = self.position
        progress = here.schedule.progress(here.step, position.seconds)
        where = f"{stage.name} {progress:.0%}, step {position.step}"
        if self._settings.max_minutes:
            left = max(0, self._settings.max_minutes * 60 - position.seconds)
            where += f", at most {left / 60:.1f} min left"
        elif progress:
            left = (position.seconds - here.schedule.start_seconds) * (1 / progress - 1)
            where += f", about {left / 60:.1f} min left in this stage"
        if values := self._summaries.report_steps(position.step, where):
            self._record(stage, values)

    def _compete(self, stage: Stage, here: StagePosition) -> None:
        score, weights = (
            self._validate(stage, f"at step {self.position.step}").score,
            snapshot(self._weights),
        )
        for age in reversed(range(self._settings.average - 1)):
            if newer := self._kept.get(f"recent:{age - 1}") if age else weights:
                self._kept[f"recent:{age}"] = newer
        if here.best_score is None or score > here.best_score:
            here.best_score, here.since_best, self._kept["best"] = score, 0, weights
            return
        here.since_best += 1
        if here.since_best >= self._settings.patience:
            here.schedule.stall(here.step)

    def _finish(self, stage: Stage) -> None:
        """Keeps whichever validates best: the last weights, their recent mean, or earlier ones."""
        position, here = self.position, self.position.stage
        assert here
        self._report_steps(stage, here)
        candidates = [
            Candidate("last weights", snapshot(self._weights), self._validate(stage, "at the end"))
        ]
        for title, weights in self._rivals(here, candidates[0]).items():
            restore(self._weights, weights)
            candidates.append(Candidate(title, weights, self._agreed(stage.validate())))
        by_model = best_for_each_model(candidates)
        restore(self._weights, joined(by_model))
        winners = {candidate.title: candidate.validation for candidate in by_model.values()}
        chosen = stage.validate() if len(winners) > 1 else next(iter(winners.values()))
        if winners.keys() != {candidates[0].title}:
            title = "Keeping the " + " and the ".join(winners)
            self._summaries.report_validation(position.step, chosen, title)
        minutes = (position.seconds - here.schedule.start_seconds) / 60
        position.results.append(StageResult(stage.name, here.step, minutes, chosen.values))
        reached = here.schedule.reached(here.step, position.seconds)
        position.carried = reached if here.schedule.hands_over else Headway()
        position.stage, self._kept = None, {}

    def _rivals(self, here: StagePosition, last: Candidate) -> dict[str, Arrays]:
        rivals = {}
        if recent := [
            self._kept[name] for name in sorted(self._kept) if name.startswith("recent:")
        ]:
            rivals["mean of the last checkpoints"] = {
                name: np.mean([weight, *(r[name] for r in recent)], 0)
                for name, weight in last.weights.items()
            }
        for title, key, score in (
            ("best checkpoint", "best", here.best_score),
            ("starting weights", "start", here.start_score),
        ):
            # One that trails as a whole may still hold the best of some model.
            if score is not None and (score > last.validation.score or last.validation.by_model):
                rivals[title] = self._kept[key]
        return rivals

    def _validate(self, stage: Stage, when: str) -> Validation:
        validation = self._agreed(stage.validate())
        self._summaries.report_validation(self.position.step, validation, f"{stage.name} {when}")
        self._record(stage, validation.values)
        return validation

    def _agreed(self, validation: Validation) -> Validation:
        validation.score, *own = self._devices.agree(
            [validation.score, *validation.by_model.values()]
        )
        validation.by_model = dict(zip(validation.by_model, own, strict=True))
        return validation

    def _record(self, stage: Stage, values: dict[str, float]) -> None:
        position = self.position
        position.history.append(
            Measurement(stage.name, position.step, position.seconds / 60, values)
        )

    def _tick(self) -> None:
        """Reads the clock, and saves and exits if any worker has been told to stop."""
        self.position.seconds, stopping = self._devices.agree(
            [time.monotonic() - self._origin, self._signal]
        )
        if stopping:
            self._save()
            log.info("Stopped at step %d. The same command resumes.", self.position.step)
            raise SystemExit(128 + (self._signal or signal.SIGTERM))

    def _save(self) -> None:
        weights = snapshot(self._weights)
        # An update can overflow although the loss before it was finite.
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise _diverged(self.position.step)
        if self._devices.is_chief:
            live = {"weights": weights, "optimiser": snapshot(self._optimiser)}
            Checkpoint(self.position, self._kept | live).write(self._checkpoint_path)
        self._saved = time.monotonic()

    @contextmanager
    def _deferring_signals(self) -> Iterator[None]:
        def note(number: int, frame: object) -> None:
            self._signal = number

        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        previous = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _diverged(step: int) -> UserError:
    return UserError(
        f"the loss or a weight is not a number at step {step}. The last good checkpoint is intact. "
        "Lower training.learning_rate in a new run, which can start from this one with "
        "training.init_from"
    )
