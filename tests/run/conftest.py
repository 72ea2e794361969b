import shutil

import pytest

from tests.toys import fit, toy_config


@pytest.fixture(scope="session")
def first(tmp_path_factory):
    """A finished run, to read only."""
    folder = tmp_path_factory.mktemp("first")
    fit(toy_config("supervised", folder, network={"dropout": 0.25}), folder / "run")
    return folder / "run"


@pytest.fixture
def run(first, tmp_path):
    return shutil.copytree(first, tmp_path / "run")
