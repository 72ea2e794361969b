"""Run folders of format 1."""

import json
import signal

import pytest
import yaml

from tests.toys import fit, toy_config
from tfpivot.errors import UserError
from tfpivot.training.loop import Trainer

TRIANGLE = {"e_step": "none"}
FORMAT_1_DEFAULTS = {
    "vocabulary": {"fold_capitals": False},
    "network": {"dropout": 0.2},
    "training": {"optimiser": "adam", "cooldown": 0.5, "patience": 5},
    "triangle": TRIANGLE | {"pretrain_share": 0.35},
}


def stop_at(step, config, run):
    whole_step = Trainer._step

    def step_then_stop(trainer, *arguments, **options):
        whole_step(trainer, *arguments, **options)
        trainer._signal = signal.SIGTERM * (trainer.position.step == step)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, "_step", step_then_stop)
        fit(config, run)


def as_format_1(run):
    identity = json.loads((run / "run.json").read_text())
    del identity["settings"]["vocabulary.fold_capitals"], identity["settings"]["training.optimiser"]
    (run / "run.json").write_text(json.dumps(identity | {"format": 1}))


def test_a_triangle_resumes_with_the_defaults_that_it_began_with(tmp_path):
    run, today = tmp_path / "run", toy_config("triangle", tmp_path, triangle=TRIANGLE)
    stop_at(1, toy_config("triangle", tmp_path, **FORMAT_1_DEFAULTS), run)
    with pytest.raises(UserError, match="training.optimiser: was adam, now muon"):
        fit(today, run)

    as_format_1(run)
    with pytest.raises(UserError, match="network.dropout: was 0.2, now 0.3"):
        fit(toy_config("triangle", tmp_path, triangle=TRIANGLE, network={"dropout": 0.3}), run)
    stop_at(2, today, run)
    stop_at(3, today, run)
    in_force = yaml.safe_load((run / "config.yaml").read_text())
    for section, settings in FORMAT_1_DEFAULTS.items():
        assert settings.items() <= in_force[section].items()


def test_another_method_resumes_unchanged_and_cannot_change_its_optimiser(tmp_path):
    run, config = tmp_path / "run", toy_config("supervised", tmp_path, 4)
    stop_at(2, config, run)
    as_format_1(run)
    with pytest.raises(UserError, match="training.optimiser: was adam, now muon"):
        fit(toy_config("supervised", tmp_path, 4, training={"optimiser": "muon"}), run)
    assert fit(config, run).position.finished
