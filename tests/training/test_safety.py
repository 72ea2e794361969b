import itertools
import signal

import numpy as np
import pytest

from tests.toys import weights_of
from tests.training.stand_ins import Point, scored, stage_of, stop_at, train
from tfpivot.errors import UserError
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.schedule import Schedule
from tfpivot.training.stage import Validation


def train_a_point(folder, validate=None, **settings):
    point = Point("point")
    options = {"validate": validate} if validate else {}
    return train(folder, [point], [stage_of(point, **options)], **{"max_steps": 20} | settings)[0]


def test_a_nan_stops_the_run_and_leaves_a_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(
        Schedule, "rate", lambda _, step, *rest: 0.001 if step < 3 else float("inf")
    )
    with pytest.raises(UserError, match="not a number at step"):
        train_a_point(tmp_path, checkpoint_seconds=0)
    assert all(np.isfinite(weight).all() for weight in weights_of(tmp_path).values())


def test_sigterm_saves_and_exits(tmp_path):
    assert stop_at(7, train_a_point, tmp_path, checkpoint_seconds=9999) == 128 + signal.SIGTERM
    assert Checkpoint.read(tmp_path / "checkpoint.npz").position.stage.step == 7


def test_a_stage_that_trails_its_start_goes_on_while_it_improves_and_then_yields(tmp_path):
    point, rising = Point("point"), itertools.count()

    def validate():
        return scored(next(rising) if point.place.numpy().any() else 100)

    stage = stage_of(point, validate=validate, may_keep_start=True)
    position, _ = train(tmp_path, [point], [stage], max_steps=20, validations=10, patience=2)
    assert position.step == 20 and position.results[0].values == {"score": 100}


def test_with_nothing_to_validate_on_training_does_not_stall(tmp_path):
    position = train_a_point(tmp_path, lambda: Validation(0, {}), validations=10, patience=1)
    assert position.step == 20


def test_a_checkpoint_is_written_with_what_numpy_2_0_knows(tmp_path, monkeypatch):
    """Before 2.2, `savez` takes every keyword for an array."""

    def savez(file, **arrays):
        assert all(isinstance(array, np.ndarray | np.generic) for array in arrays.values())
        usual(file, **arrays)

    usual = np.savez
    monkeypatch.setattr(np, "savez", savez)
    stop_at(3, train_a_point, tmp_path)
    assert train_a_point(tmp_path).finished
