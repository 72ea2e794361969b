import errno
import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest

from tests.toys import assert_same_weights, fit, share_right, toy_config, weights_of
from tfpivot.config import TrainingConfig
from tfpivot.errors import UserError
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.likelihood import Supervised
from tfpivot.training.schedule import Schedule
from tfpivot.training.stage import Validation


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    fit(toy_config("supervised", folder), folder / "run")
    return folder / "run"


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def test_a_resume_with_other_settings_or_data_lists_them_and_changes_nothing(first, tmp_path):
    config = toy_config("supervised", tmp_path, network={"dropout": 0.3})
    with config.data.parallel[0].path.open("a") as file:
        file.write("Moro moro.\tDog dog.\n")
    before = contents(first)
    with pytest.raises(
        UserError, match=r"(?s)data.parallel xx-en: was.*network.dropout: was 0.2, now 0.3"
    ):
        fit(config, first)
    assert contents(first) == before


def test_a_finished_run_resumes_with_moved_data_and_trains_no_more(first, tmp_path):
    shutil.copytree(first, tmp_path / "run")
    assert fit(toy_config("supervised", tmp_path), tmp_path / "run").position.step == 8
    assert_same_weights(first, tmp_path / "run")


def test_a_second_trainer_is_refused(first, tmp_path):
    with RunFolder(first).locked(), pytest.raises(UserError, match="another trainer"):
        fit(toy_config("supervised", tmp_path), first)


def test_a_users_own_config_is_never_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("# mine")
    with pytest.raises(UserError, match="would be overwritten"):
        fit(toy_config("supervised", tmp_path), tmp_path)
    assert (tmp_path / "config.yaml").read_text() == "# mine"


def test_a_nan_stops_the_run_and_leaves_a_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(
        Schedule, "rate", lambda _, step, *rest: 0.001 if step < 3 else float("inf")
    )
    with pytest.raises(UserError, match="not a number at step"):
        fit(
            toy_config("supervised", tmp_path, training={"checkpoint_seconds": 0}), tmp_path / "run"
        )
    assert all(np.isfinite(weight).all() for weight in weights_of(tmp_path / "run").values())


def test_a_full_disk_stops_the_run_and_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    saves, savez = [], np.savez

    def filling_up(file, **arrays):
        saves.append(file)
        if len(saves) == 3:
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, **arrays)

    monkeypatch.setattr(np, "savez", filling_up)
    with pytest.raises(UserError, match="is full"):
        fit(
            toy_config("supervised", tmp_path, training={"checkpoint_seconds": 0}), tmp_path / "run"
        )
    assert Checkpoint.read(tmp_path / "run/checkpoint.npz").position.step == 2


def test_fine_tuning_starts_from_the_earlier_weights(first, tmp_path):
    training = {"init_from": str(first), "learning_rate": 1e-7}
    fit(toy_config("supervised", tmp_path, 2, seed=5, training=training), tmp_path / "run")
    assert_same_weights(first, tmp_path / "run", 1e-5)
    with pytest.raises(UserError, match="network.width: 16"):
        fit(
            toy_config("supervised", tmp_path, network={"width": 32}, training=training),
            tmp_path / "wide",
        )


def test_a_stage_that_trails_its_start_goes_on_while_it_improves_and_then_yields(
    tmp_path, monkeypatch
):
    usual_stages, rising = Supervised.stages, itertools.count()

    def guarded(method):
        table = method.networks["xx", "en"].target_table.vectors
        start = table.numpy()

        def validate():
            score = 100 if (table.numpy() == start).all() else next(rising)
            return Validation(score, {"score": score})

        return [replace(usual_stages(method)[0], validate=validate, may_keep_start=True)]

    monkeypatch.setattr(Supervised, "stages", guarded)
    config = toy_config("supervised", tmp_path, 20, training={"validations": 10, "patience": 2})
    position = fit(config, tmp_path / "run").position
    assert position.step == 20 and position.results[0].values == {"score": 100}


def test_a_time_budget_that_is_too_short_still_ends_the_run(tmp_path):
    config = toy_config("supervised", tmp_path, None, training={"max_minutes": 1e-6})
    position = fit(config, tmp_path / "run").position
    assert position.finished and position.step <= 2


@pytest.mark.parametrize("kind", ["transformer", "lstm", "rnnsearch"])
def test_every_network_learns_in_mixed_precision(tmp_path, kind):
    network = {"kind": kind, "width": 32, "hidden": 64, "dropout": 0.05}
    training = {"precision": "bfloat16", "learning_rate": 0.01, "warmup_steps": 10}
    method = fit(
        toy_config("supervised", tmp_path, 250, network=network, training=training),
        tmp_path / "run",
    ).method
    assert method.networks["xx", "en"].target_table.compute_dtype == "bfloat16"
    assert share_right(method) > 0.5


def test_the_rate_rises_holds_and_falls_within_the_budget():
    settings = TrainingConfig(learning_rate=1.0, warmup_steps=9)
    schedule = Schedule(start_seconds=100, seconds=200, steps=None, cooldown=0.5)
    rates = [schedule.rate(step, now, settings) for step, now in [(0, 100), (50, 150), (90, 250)]]
    assert rates == pytest.approx([0.1, 1.0, 0.5])
    assert not schedule.ended(90, 299) and schedule.ended(90, 300)


def test_a_stalled_stage_cools_down_early():
    schedule = Schedule(0, None, steps=1000, cooldown=0.5)
    schedule.stall(100)
    assert schedule.rate(
        110, 0, TrainingConfig(learning_rate=1.0, warmup_steps=0)
    ) == pytest.approx(0.5)
    assert schedule.ended(120, 0)
