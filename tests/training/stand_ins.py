"""The real loop on a few numbers, which traces and trains in a fraction of a second."""

import signal
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace

import keras
import pytest
import tensorflow as tf

from tfpivot.config import TrainingConfig
from tfpivot.networks.translators import named_weights
from tfpivot.training.budget import Budget
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.devices import available_devices
from tfpivot.training.loop import Trainer
from tfpivot.training.objective import Objective
from tfpivot.training.position import Position
from tfpivot.training.stage import Stage, Validation
from tfpivot.training.summaries import Summaries


class Point(keras.Model):
    def __init__(self, name):
        super().__init__(name=name)
        self.place = self.add_weight((2,), "zeros", name="place")


class Approach(Objective):
    splits_well = False

    def __init__(self, point):
        super().__init__([point])
        self.point = point

    def measure(self, batch, this):
        goal = tf.cast(batch["target"][0], tf.float32)
        return {"loss": tf.reduce_sum((self.point.place - goal) ** 2)}


@dataclass
class StepClock:
    """Time passes only with each step, and where a test adds to `now`."""

    now: float = 0.0
    step: float = 1.0

    def seconds(self):
        return self.now


def scored(score):
    return Validation(score, {"score": score})


def stage_of(point, share=1.0, name=None, objectives=("first",), **options):
    """Its score rises as the point nears its goal."""
    batch = {key: {"target": [[30, 70]]} for key in objectives}
    usual = {
        "batches": lambda *_: tf.data.Dataset.from_tensors(batch).repeat(1000),
        "validate": lambda: scored(float(point.place.numpy().sum())),
    }
    return Stage(
        name or point.name, share, {key: Approach(point) for key in objectives}, **usual | options
    )


def train(folder, models, stages, clock=None, scored_tokens=0, **settings):
    """Resumes if `folder` has a checkpoint. Gives the position, and the rate of each step."""
    usual = {"max_minutes": None, "learning_rate": 1.0, "warmup_steps": 4, "validations": 2}
    config = SimpleNamespace(training=TrainingConfig(**usual | settings), seed=0)
    weights = named_weights(models)
    path, rates = folder / "checkpoint.npz", []
    start = Checkpoint.read(path) if path.exists() else Checkpoint(Position(), {})
    start.position.adopt(Budget.of(config.training))
    clock = clock or StepClock()

    def add_step(values, *_):
        rates.append(values["optimiser/rate"])
        clock.now += clock.step

    with closing(Summaries(folder / "tensorboard")) as summaries:
        summaries.add_step = add_step
        trainer = Trainer(
            config, available_devices(), weights, summaries, path, start, clock, scored_tokens
        )
        trainer.train(stages)
    return trainer.position, rates


def stop_at(step, training, *arguments, **options):
    """Calls `training`, and sends it SIGTERM at that step."""
    whole_step = Trainer._step

    def step_then_stop(trainer, *arguments, **options):
        whole_step(trainer, *arguments, **options)
        if trainer.position.step == step:
            signal.raise_signal(signal.SIGTERM)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stopped:
        patch.setattr(Trainer, "_step", step_then_stop)
        training(*arguments, **options)
    return stopped.value.code
