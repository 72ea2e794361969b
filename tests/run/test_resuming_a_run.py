import errno
import json

import numpy as np
import pytest

from tests.toys import assert_same_weights, fit, toy_config, write_rows
from tfpivot.config import presets
from tfpivot.config.file import load_config
from tfpivot.errors import UserError
from tfpivot.run import opening, runner
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.clock import Clock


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
        UserError, match=r"(?s)data.parallel xx-en: was.*network.dropout: was 0.25, now 0.3"
    ):
        fit(config, first)
    assert contents(first) == before


def test_a_finished_run_resumes_with_moved_data_and_trains_no_more(first, run, tmp_path):
    assert fit(toy_config("supervised", tmp_path), run).position.step == 8
    assert_same_weights(first, run)


def test_what_is_unset_stays_as_the_run_began(first, tmp_path, monkeypatch):
    later_defaults = {"training": {"clip_norm": 5.0}, "network": {"dropout": 0.5}}
    monkeypatch.setitem(presets.BY_NETWORK, "transformer", later_defaults)
    config = toy_config("supervised", tmp_path)
    assert config.training.clip_norm == 5
    in_force, began = open_run(config, RunFolder(first)).config, load_config(first / "config.yaml")
    assert (in_force.training, in_force.network) == (began.training, began.network)


def test_a_value_set_on_the_object_is_not_passed_over(first, tmp_path):
    config = toy_config("supervised", tmp_path)
    config.training.label_smoothing = 0.4
    with pytest.raises(UserError, match="label_smoothing: was 0.1, now 0.4"):
        open_run(config, RunFolder(first))


def test_the_budget_may_only_grow(run, tmp_path):
    with pytest.raises(UserError, match="max_steps: was 8, now 7"):
        fit(toy_config("supervised", tmp_path, 7), run)
    with pytest.raises(UserError, match="already taken"):
        fit(toy_config("supervised", tmp_path, None, training={"max_minutes": 1e-6}), run)
    assert fit(toy_config("supervised", tmp_path, 12), run).position.step == 12
    assert load_config(run / "config.yaml").training.max_steps == 12
    assert open_run(load_config(run / "config.yaml"), RunFolder(run)).start.position.finished


def test_a_later_test_set_is_scored_without_what_was_trained_on(first, tmp_path):
    config = toy_config("supervised", tmp_path)
    opened = open_run(config, RunFolder(first))
    unseen = opened.corpus.test.pairs(("xx", "en"))
    write_rows(config.data.test[0].path, [*unseen, opened.corpus.parallel.pairs(("xx", "en"))[0]])
    opened = open_run(config, RunFolder(first))
    assert opened.corpus.test.pairs(("xx", "en")) == unseen
    assert "note: 1 dev and test rows are not scored" in "".join(opened.inspection.summary_lines())


def test_the_same_files_resume_when_a_release_cleans_them_otherwise(first, tmp_path, monkeypatch):
    def stricter(*arguments):
        corpus, inspection = usual(*arguments)
        corpus.parallel.by_languages["xx", "en"].pop()
        return corpus, inspection

    usual = opening.load_corpus
    monkeypatch.setattr(opening, "load_corpus", stricter)
    assert open_run(toy_config("supervised", tmp_path), RunFolder(first)).resumes


def test_a_second_trainer_is_refused(first, tmp_path):
    with RunFolder(first).locked(), pytest.raises(UserError, match="another trainer"):
        fit(toy_config("supervised", tmp_path), first)


def test_a_checkpoint_that_came_while_the_data_was_read_is_kept(run, tmp_path):
    (run / "checkpoint.npz").rename(tmp_path / "aside")
    opened = open_run(toy_config("supervised", tmp_path), RunFolder(run))
    (tmp_path / "aside").rename(run / "checkpoint.npz")
    with pytest.raises(UserError, match="another trainer"), runner.fitted(opened, Clock()):
        pass


@pytest.mark.parametrize(("number", "message"), [(1, "not tfpivot's"), (99, "newer tfpivot")])
def test_an_unknown_format_is_refused(run, tmp_path, number, message):
    identity = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(identity | {"format": number}))
    with pytest.raises(UserError, match=message):
        fit(toy_config("supervised", tmp_path), run)


def test_a_full_disk_stops_the_run_and_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    saves, savez = [], np.savez

    def filling_up(file, **arrays):
        if "checkpoint" in file.name:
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
