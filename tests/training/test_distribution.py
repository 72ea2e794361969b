"""Dropout is off and clipping is on. The corpora have odd sizes, so some batches are uneven."""

import json
import socket

import pytest

from tests.toys import assert_same_weights, fit
from tests.training.processes import saved, start_worker
from tests.training.trainings import config_of, train_em_steps
from tfpivot.config.file import load_config

TOLERANCE = 2e-4  # a tenth of one step's change
RUNS = ("recipe", "image_pivot")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in (*RUNS, "em")}
    training = {"batch_sentences": 143, "clip_norm": 0.1, "learning_rate": 0.002, "average": 1}
    for name in RUNS:
        folder = folders[name]
        config = config_of(name, folder / "data", 6, network={"dropout": 0.0}, training=training)
        fit(load_config(saved(config, folder / "config.yaml")), folder / "one")
    train_em_steps(folders["em"] / "one")
    return folders


def jobs(folders, out):
    runs = [path for name in RUNS for path in (folders[name] / "config.yaml", folders[name] / out)]
    return [*runs, "em", folders["em"] / out]


def assert_all_as_one(processes, folders, name):
    try:
        for process in processes:
            assert process.communicate(timeout=600)[0].split() == ["2"]
    finally:
        for process in processes:
            process.kill()
    for folder in folders.values():
        assert_same_weights(folder / "one", folder / name, TOLERANCE)


def test_the_recipe_under_test_has_true_and_made_pairs(folders):
    plan = (folders["recipe"] / "one/plan.json").read_text()
    for kind in ("true", "dictionary", "back-translated", "bridged", "planted"):
        assert f'"{kind}"' in plan


def test_two_devices_give_the_weights_of_one(folders):
    assert_all_as_one([start_worker(*jobs(folders, "mirrored"), cpus=2)], folders, "mirrored")


def test_two_workers_give_the_weights_of_one(folders):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        cluster = {"worker": [f"127.0.0.1:{free.getsockname()[1]}" for free in (a, b)]}
    tasks = [{"cluster": cluster, "task": {"type": "worker", "index": n}} for n in range(2)]
    workers = [
        start_worker(*jobs(folders, "workers"), environment={"TF_CONFIG": json.dumps(task)})
        for task in tasks
    ]
    assert_all_as_one(workers, folders, "workers")
    assert len(list((folders["recipe"] / "workers/tensorboard").iterdir())) == 1


@pytest.mark.parametrize("name", RUNS)
def test_accumulation_gives_the_weights_of_the_whole_batch(folders, name):
    folder = folders[name]
    fit(load_config(folder / "config.yaml", ["training.accumulation=3"]), folder / "accumulated")
    assert_same_weights(folder / "one", folder / "accumulated", TOLERANCE)
