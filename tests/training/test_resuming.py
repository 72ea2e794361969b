"""Set TFPIVOT_KILLS=10 for the long form, which also covers every method."""

import os
import random
import signal
import time

import pytest

from tests.toys import METHODS, assert_same_weights, fit, toy_config
from tests.training.processes import saved, start_worker
from tfpivot.training.checkpoint import Checkpoint

KILLS = int(os.environ.get("TFPIVOT_KILLS", 2))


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


@pytest.mark.parametrize("method", METHODS if KILLS > 2 else ["grounded"])
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, method):
    steps = 150
    training = {"validations": 10, "max_epochs": 1000, "checkpoint_seconds": 0.03}
    config = toy_config(method, tmp_path / "data", steps, training=training)
    fit(config, tmp_path / "unbroken")
    rng, path, run = random.Random(0), saved(config, tmp_path / "config.yaml"), tmp_path / "broken"
    for step in sorted(rng.sample(range(1, steps - 60), KILLS)):
        status = interrupt(
            path, run, max(step, step_of(run) + 1), signal.SIGKILL, rng.random() / 50
        )
        assert status == -signal.SIGKILL
    assert step_of(run) < steps
    fit(config, run)
    assert_same_weights(tmp_path / "unbroken", run)
