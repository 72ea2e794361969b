"""Set TFPIVOT_KILLS=10 for the long form, which also covers every method."""

import os
import random
import signal
import time

import pytest

from tests.toys import assert_same_weights, fit
from tests.training.processes import saved, start_worker
from tests.training.trainings import config_of
from tfpivot.config.file import load_config
from tfpivot.training.checkpoint import Checkpoint

KILLS = int(os.environ.get("TFPIVOT_KILLS", 1))
NAMES = ["recipe", "image_pivot", "ta_nmt"] if KILLS > 1 else ["recipe"]


def step_of(run):
    path = run / "checkpoint.npz"
    return Checkpoint.read(path).position.step if path.exists() else 0


def interrupt(config_path, run, step, number, delay=0.0):
    """Signals a new trainer soon after it has passed `step`, and gives its exit status."""
    worker = start_worker(config_path, run)
    try:
        while step_of(run) < step and worker.poll() is None:
            time.sleep(0.02)
        time.sleep(delay)
        worker.send_signal(number)
        worker.communicate(timeout=300)
        return worker.returncode
    finally:
        worker.kill()


@pytest.mark.parametrize("name", NAMES)
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, name):
    steps = 70 + 10 * KILLS
    training = {"validations": 8, "max_epochs": 1000, "checkpoint_seconds": 0.03}
    rng, path, run = random.Random(0), tmp_path / "config.yaml", tmp_path / "broken"
    config = load_config(saved(config_of(name, tmp_path / "data", steps, training=training), path))
    fit(config, tmp_path / "unbroken")
    # By then there are best and recent weights, and the network makes some of its own data.
    for step in sorted(rng.sample(range(steps // 3, steps - 40), KILLS)):
        status = interrupt(
            path, run, max(step, step_of(run) + 1), signal.SIGKILL, rng.random() / 50
        )
        assert status == -signal.SIGKILL
    assert step_of(run) < steps
    fit(config, run)
    assert_same_weights(tmp_path / "unbroken", run)
