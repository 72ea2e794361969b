"""Dropout is off and clipping is on. The corpora have odd sizes, so some batches are uneven."""

import json
import socket

import pytest

from tests.toys import METHODS, assert_same_weights, fit, toy_config
from tests.training.processes import saved, start_worker

TOLERANCE = 2e-4  # a tenth of one step's change


def exact_config(method, folder, **training):
    # Batches of 143 leave the supervised corpus a last one of a single row, so a replica is empty.
    training = {
        "batch_sentences": 143,
        "clip_norm": 0.1,
        "learning_rate": 0.002,
        "average": 1,
    } | training
    return toy_config(method, folder / "data", 6, network={"dropout": 0.0}, training=training)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folders = {method: tmp_path_factory.mktemp(method) for method in METHODS}
    for method, folder in folders.items():
        config = exact_config(method, folder)
        saved(config, folder / "config.yaml")
        fit(config, folder / "one")
    return folders


def jobs(folders, name):
    return [path for folder in folders.values() for path in (folder / "config.yaml", folder / name)]


def assert_all_as_one(processes, folders, name):
    try:
        for process in processes:
            assert process.communicate(timeout=600)[0].split() == ["2"] * len(METHODS)
    finally:
        for process in processes:
            process.kill()
    for folder in folders.values():
        assert_same_weights(folder / "one", folder / name, TOLERANCE)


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
    assert len(list((folders["supervised"] / "workers/tensorboard").iterdir())) == 1


@pytest.mark.parametrize("method", ["supervised", "image_pivot"])
def test_accumulation_gives_the_weights_of_the_whole_batch(folders, method):
    folder = folders[method]
    fit(exact_config(method, folder, accumulation=3), folder / "accumulated")
    assert_same_weights(folder / "one", folder / "accumulated", TOLERANCE)
