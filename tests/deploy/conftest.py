import shutil
from contextlib import closing

import pytest

from tests.deploy.servers import Caller
from tests.deploy.stand_in import publish_stand_in
from tfpivot.deploy.server import start_server


@pytest.fixture(scope="session")
def stand_in_run(tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    publish_stand_in(run / "export")
    return run


@pytest.fixture(scope="session")
def second_version(tmp_path_factory):
    """Its translations end in a 2. Like the first release's exports, it has no flags."""
    return publish_stand_in(tmp_path_factory.mktemp("second"), suffix="2", with_flags=False)


@pytest.fixture
def own_export(stand_in_run, tmp_path):
    return shutil.copytree(stand_in_run / "export", tmp_path / "export")


@pytest.fixture(scope="session")
def built_in_server(stand_in_run):
    with start_server(stand_in_run, port=0, rest_port=0) as server:
        yield server


@pytest.fixture
def caller(built_in_server):
    with closing(Caller(built_in_server.port, built_in_server.rest_port)) as caller:
        yield caller


@pytest.fixture(scope="session")
def community_server(tmp_path_factory):
    """It has no English-German, and takes corrections. `run` holds them and its export."""
    run = tmp_path_factory.mktemp("community")
    directions = [("en", "he"), ("he", "en"), ("pt-br", "en")]
    quality = {"en_to_he": {"chrf": 41.26, "bleu": 20.1, "sentences": 1500}}
    publish_stand_in(run / "export", directions=directions, quality=quality)
    with start_server(run, port=0, rest_port=0, corrections=run / "corrections.jsonl") as server:
        server.run = run
        yield server


@pytest.fixture
def community(community_server):
    with closing(Caller(community_server.port, community_server.rest_port)) as caller:
        yield caller


@pytest.fixture
def corrections(community_server):
    path = community_server.run / "corrections.jsonl"
    path.write_bytes(b"")
    return path
