"""The one training loop: budget, rounds, validation, checkpoints and stopping."""

import itertools
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.data.examples import prefetched
from tfpivot.errors import UserError
from tfpivot.scoring.findings import Measurement, StageResult
from tfpivot.training.budget import FEWEST_STEPS, LEAST_TRAINING_SHARE
from tfpivot.training.checkpoint import Checkpoint, restore, snapshot
from tfpivot.training.clock import Clock
from tfpivot.training.devices import Devices
from tfpivot.training.final_weights import Candidate, best_for_each_model, joined, rivals
from tfpivot.training.optimiser import Optimiser
from tfpivot.training.position import StagePosition
from tfpivot.training.schedule import Headway, Schedule
from tfpivot.training.signals import DeferredSignals
from tfpivot.training.stage import (
    Round,
    Stage,
    Validation,
    compile_step,
    last_to_train_their_weights,
)
from tfpivot.training.summaries import Summaries

log = logging.getLogger(__name__)

MOST_VALIDATING = 0.15  # of a time budget; past it, a validation that is due is passed over


class Trainer:
    def __init__(
        self,
        config: Config,
        devices: Devices,
        weights: dict[str, keras.Variable],
        summaries: Summaries,
        checkpoint_path: Path,
        start: Checkpoint,
        clock: Clock,
        scored_tokens: int = 0,
    ) -> None:
        """`start` has the budget, and gives up its arrays. Time is kept for translating
        `scored_tokens` afterwards."""
        self._settings, self._seed = config.training, config.seed
        self._devices, self._weights, self._summaries = devices, weights, summaries
        self._checkpoint_path, self._clock = checkpoint_path, clock
        self._scored_tokens = scored_tokens
        self.position, self._kept = start.position, start.groups
        if stored := self._kept.pop("weights", None):
            restore(weights, stored)
        self._optimiser: dict[str, tf.Variable] = {}
        self._origin, self._saved = 0.0, clock.seconds()
        self._signals = DeferredSignals()

    def train(self, stages: list[Stage]) -> None:
        position = self.position
        self._prepare(stages)
        if position.seconds:  # its preparation has been counted once
            self._origin = self._clock.seconds() - position.seconds
        if position.reopened_at:
            stages = last_to_train_their_weights(stages)
        whole = sum(stage.share for stage in stages)
        left = [stage for stage in stages if stage.name not in position.stages_done]
        with self._signals.deferring():
            while left:
                stage, *left = left
                validations = max(2, round(self._settings.validations * stage.share / whole))
                self._begin(stage, left)
                self._train_stage(stage, stage.share_beside(left), validations)
                self._finish(stage)
                if not left:
                    position.finished, self._optimiser = True, {}
                self._save()
                self._tick()
        self._explain_overrun()

    def _prepare(self, stages: list[Stage]) -> None:
        optimiser = Optimiser(self._settings.optimiser)
        for stage in stages:
            for objective in stage.objectives.values():
                objective.prepare(self._settings, self._devices, optimiser)
        self._optimiser = optimiser.state(self._weights)
        if stored := self._kept.pop("optimiser", None):
            restore(self._optimiser, stored)

    def _begin(self, stage: Stage, later: list[Stage]) -> None:
        position = self.position
        if position.stage or position.carried.start:
            log.info("Resuming %s at step %d.", stage.name, position.step)
        if position.stage:
            return
        self._tick()
        same_weights = itertools.takewhile(stage.trains_the_weights_of, later)
        schedule = Schedule(position.seconds, None, None, self._settings.cooldown)
        schedule.carried = position.carried
        schedule.share_of_rest = stage.share_beside(same_weights)
        position.stage = StagePosition(schedule)
        if stage.may_keep_start or position.reopened_at:
            # Not as the best so far: until its rate falls, a stage that is learning well can
            # trail a start that was cooled or averaged, and would be stopped for it.
            position.stage.start_score = self._validate(stage, "at the start").score
            self._kept["start"] = snapshot(self._weights)

    def _train_stage(self, stage: Stage, share_of_rest: float, validations: int) -> None:
        position, here = self.position, self.position.stage
        assert here

        def ended() -> bool:
            position.limit_stage(share_of_rest, stage.rounds_per_epoch)
            return here.schedule.ended(here.step, position.seconds)

        step: Callable[..., Any] | None = None
        while not ended():
            batches = self._round_batches(stage, here)
            step = step or compile_step(stage, self._devices, batches.element_spec)
            asked = time.monotonic()
            for batch in prefetched(batches.skip(here.batch)):
                self._step(stage, here, step, batch, waited=time.monotonic() - asked)
                self._start_the_time_limit(here)
                if self._validation_is_due(here, validations):
                    self._compete(stage, here)
                if ended():
                    return
                if self._clock.seconds() - self._saved > self._settings.checkpoint_seconds:
                    self._save()
                self._tick()
                asked = time.monotonic()
            if not here.batch:
                raise UserError(f"{stage.name}: the data gives no batch; add more sentences")
            here.steps_per_round = here.steps_per_round or here.batch
            here.round, here.round_progress, here.batch = here.round + 1, None, 0

    def _start_the_time_limit(self, here: StagePosition) -> None:
        """The first round's data and the tracing of the first step are still preparation."""
        deadline = self.position.deadline
        if deadline and here.step == 1:
            here.schedule.start_seconds = self._read_clock()
        if deadline and deadline.training_began is None:
            deadline.training_began = self._read_clock()

    def _validation_is_due(self, here: StagePosition, validations: int) -> bool:
        now = self.position.seconds
        progress = here.schedule.progress(here.step, now)
        due, made = int(progress * validations), here.validations
        # A larger budget sets the progress back.
        here.validations = max(due, min(made, due + 1))
        too_costly = here.seconds_validating > MOST_VALIDATING * (now - here.schedule.start_seconds)
        return progress < 1 and due > made and not (self.position.deadline and too_costly)

    def _round_batches(self, stage: Stage, here: StagePosition) -> tf.data.Dataset:
        fresh = here.round_progress is None
        if here.round_progress is None:
            here.round_progress = here.schedule.progress_with_earlier(
                here.step, self.position.seconds
            )
        entropy = [self._seed, len(self.position.results), here.round]
        seed = int(np.random.default_rng(entropy).integers(2**30))
        round_ = Round(here.round, seed, here.round_progress)
        if fresh:
            self._kept |= {
                f"generated:{name}": made for name, made in stage.generate(round_).items()
            }
        generated = {
            name.removeprefix("generated:"): group
            for name, group in self._kept.items()
            if name.startswith("generated:")
        }
        return stage.batches(round_, generated)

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
        here.tokens += tokens
        self._summaries.add_step(
            values | {"optimiser/rate": rate}, tokens, time.monotonic() - began, waited
        )
        if self._summaries.due():
            self._report_steps(stage, here)

    def _report_steps(self, stage: Stage, here: StagePosition) -> None:
        position = self.position
        progress = here.schedule.progress(here.step, position.seconds)
        where = f"{stage.name} {progress:.0%}, step {position.step}"
        if position.deadline:
            left = max(0, position.deadline.training_ends - position.seconds)
            where += f", {left / 60:.1f} min of training left"
        elif progress:
            left = (position.seconds - here.schedule.start_seconds) * (1 / progress - 1)
            where += f", about {left / 60:.1f} min left in this stage"
        if values := self._summaries.report_steps(position.step, where):
            self._record(stage, values)

    def _compete(self, stage: Stage, here: StagePosition) -> None:
        began = self._read_clock()
        validation = self._validate(stage, f"at step {self.position.step}")
        took = self._read_clock() - began
        here.seconds_validating += took
        if deadline := self.position.deadline:
            training = self.position.seconds - here.schedule.start_seconds - here.seconds_validating
            passes = 2 if self._settings.consistency else 1  # R-Drop reads each token twice
            deadline.expect(took, self._scored_tokens * training / max(1, passes * here.tokens))
        if validation.is_blind:
            return
        score, weights = validation.score, snapshot(self._weights)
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
        for title, weights in rivals(here, candidates[0], self._kept).items():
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
        position.carried = (
            reached if here.schedule.hands_over else Headway.restarting_at(position.reopened_at)
        )
        position.stages_done.append(stage.name)
        position.stage, self._kept = None, {}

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

    def _read_clock(self) -> float:
        (self.position.seconds,) = self._devices.agree([self._clock.seconds() - self._origin])
        return self.position.seconds

    def _tick(self) -> None:
        """Reads the clock, and saves and exits if any worker has been told to stop."""
        self.position.seconds, stopping = self._devices.agree(
            [self._clock.seconds() - self._origin, self._signals.received]
        )
        if stopping:
            self._save()
            log.info("Stopped at step %d. The same command resumes.", self.position.step)
            raise SystemExit(self._signals.exit_status())

    def _save(self) -> None:
        weights = snapshot(self._weights)
        # An update can overflow although the loss before it was finite.
        if not all(np.isfinite(weight).all() for weight in weights.values()):
            raise _diverged(self.position.step)
        if self._devices.is_chief:
            live = {"weights": weights, "optimiser": snapshot(self._optimiser)}
            Checkpoint(self.position, self._kept | live).write(self._checkpoint_path)
        self._saved = self._clock.seconds()

    def _explain_overrun(self) -> None:
        position, deadline = self.position, self.position.deadline
        if deadline and position.seconds > deadline.run_ends:
            log.warning(
                "warning: training.max_minutes is too short for this run. Its first step came "
                "after %.1f minutes, and training takes at least %d%% of the budget and %d steps. "
                "With a larger budget, the same command trains on.",
                (deadline.training_began or 0) / 60,
                100 * LEAST_TRAINING_SHARE,
                FEWEST_STEPS,
            )


def _diverged(step: int) -> UserError:
    return UserError(
        f"the loss or a weight is not a number at step {step}. The last good checkpoint is intact. "
        "Lower training.learning_rate in a new run, which can start from this one with "
        "training.init_from"
    )
