"""What only the built-in server and our client promise."""

import asyncio
import shutil
from contextlib import closing

import grpc
import pytest

from tests.deploy import servers
from tfpivot.deploy import client
from tfpivot.deploy.server import batching, start_server, watcher
from tfpivot.deploy.server.service import MAX_MESSAGE_BYTES
from tfpivot.deploy.translator import open_translator
from tfpivot.errors import UserError


@pytest.fixture
def caller(built_in_server):
    with closing(servers.Caller(built_in_server.port, built_in_server.rest_port)) as caller:
        yield caller


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(client, "RETRY_PAUSES_SECONDS", (0, 0))


def test_a_port_in_use_is_refused_and_nothing_stays_open(stand_in_run, built_in_server):
    (free,) = servers.free_ports(1)
    with pytest.raises(UserError, match="another --port"):
        start_server(stand_in_run, port=built_in_server.port, rest_port=free)
    with pytest.raises(UserError, match="another --rest-port"):
        start_server(stand_in_run, port=0, rest_port=built_in_server.rest_port)
    start_server(stand_in_run, port=0, rest_port=free).stop()


def test_oversized_messages_are_refused(caller):
    assert caller.rest("tfpivot:predict", b" " * (MAX_MESSAGE_BYTES + 1))[0] == 413
    with pytest.raises(grpc.RpcError) as caught:
        caller.translate(b"a" * MAX_MESSAGE_BYTES)
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_no_texts_get_no_translations(caller):
    assert caller.translate() == []


def test_a_broken_version_is_passed_over_until_it_is_whole(own_export, second_version):
    with servers.built_in(own_export) as server:
        copying = shutil.copytree(second_version, own_export / ".copying")
        (copying / "saved_model.pb").write_bytes(b"half a fi")
        broken = copying.rename(own_export / "2")
        servers.eventually(lambda: server.states().get(2) == "END")
        assert server.translate(b"a") == [b"A"]
        shutil.copy(second_version / "saved_model.pb", broken)
        servers.eventually(lambda: server.translate(b"a") == [b"A2"])


def test_removing_the_newest_version_rolls_back(own_export, second_version):
    newest = servers.add_version(own_export, second_version)
    with servers.built_in(own_export) as server:
        assert server.translate(b"a") == [b"A2"]
        shutil.rmtree(newest)
        servers.eventually(lambda: server.states() == {1: "AVAILABLE", 2: "END"})
        assert server.translate(b"a") == [b"A"]


def test_a_named_version_is_served_although_a_newer_exists(own_export, second_version):
    servers.add_version(own_export, second_version)
    with servers.built_in(own_export / "1") as server:
        assert server.translate(b"a") == [b"A"]


@pytest.mark.parametrize("full_for", [2, 3])
def test_the_client_retries_a_full_queue_a_bounded_number_of_times(caller, monkeypatch, full_for):
    real, attempts = batching.Batcher.translate, []

    async def busy(*arguments):
        attempts.append(None)
        if len(attempts) <= full_for:
            raise batching.QueueFull
        return await real(*arguments)

    monkeypatch.setattr(batching.Batcher, "translate", busy)
    with open_translator(caller.url) as translator:
        if full_for == 2:
            assert translator.translate(["a"], ("de", "en"))[0].text == "A"
        else:
            with pytest.raises(UserError, match="UNAVAILABLE.*queue is full"):
                translator.translate(["a"], ("de", "en"))
    assert len(attempts) == 3


def test_a_full_queue_is_503_over_rest(caller, monkeypatch):
    monkeypatch.setattr(batching, "QUEUE_TEXTS", 0)
    assert caller.rest("tfpivot:predict", {"instances": ["a"]})[0] == 503


def test_the_client_gives_up_at_its_deadline(caller, monkeypatch):
    async def never(*arguments):
        await asyncio.Event().wait()

    monkeypatch.setattr(batching.Batcher, "translate", never)
    monkeypatch.setattr(client, "PREDICT_DEADLINE_SECONDS", 0.1)
    with open_translator(caller.url) as translator, pytest.raises(UserError, match="DEADLINE"):
        translator.translate(["a"], ("de", "en"))


def test_the_client_explains_what_it_cannot_do(caller):
    with pytest.raises(UserError, match="--name"):
        open_translator(caller.url + "-other")
    with open_translator(caller.url) as translator, pytest.raises(UserError, match="n-best"):
        translator.alternatives(["a"], ("de", "en"), 2)
