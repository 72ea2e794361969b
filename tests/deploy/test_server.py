"""What only the built-in server and our client promise."""

import asyncio
import gzip
import http.client
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from tests.deploy import servers
from tests.deploy.stand_in import REFUSED_TEXTS
from tfpivot.deploy import client
from tfpivot.deploy.saved_model import SavedModel
from tfpivot.deploy.server import batching, grpc_api, lifecycle, start_server, watcher
from tfpivot.deploy.server import http as rest_port
from tfpivot.deploy.server.service import MAX_MESSAGE_BYTES, Failure, Service
from tfpivot.deploy.translator import open_translator
from tfpivot.deploy.versions import MANIFEST
from tfpivot.errors import UserError
from tfpivot.text import flags, limits

PREDICT = "/tensorflow.serving.PredictionService/Predict"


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


@pytest.mark.parametrize(("text", "reason"), REFUSED_TEXTS)
def test_a_refused_text_is_an_error_for_a_client_that_may_not_read_flags(caller, text, reason):
    with pytest.raises(grpc.RpcError) as caught:
        caller.translate(b"fine", text)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert f"[tfpivot: {flags.REFUSALS[reason]}]" in caught.value.details()


def test_the_bytes_of_a_request_are_limited_although_it_goes_in_slices(caller):
    texts = ["a" * limits.MAX_TEXT_BYTES] * (limits.MAX_REQUEST_BYTES // limits.MAX_TEXT_BYTES + 1)
    status, reply = caller.rest("tfpivot:predict", {"instances": texts})
    assert status == 400 and "1,000,000 bytes" in reply["error"]


def test_a_message_that_is_no_protobuf_is_malformed(caller):
    with pytest.raises(grpc.RpcError) as caught:
        caller.channel.unary_unary(PREDICT)(b"\xff\xff\xff")
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


ZIPPED = gzip.compress(b'{"instances": ["a"]}')


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (ZIPPED, 200),
        (b"no gzip", 400),
        (ZIPPED[:15], 400),
        (ZIPPED[:-8] + bytes(8), 400),
        (gzip.compress(b" " * (MAX_MESSAGE_BYTES + 1)), 413),
    ],
    ids=["whole", "plain", "cut", "checksum", "huge"],
)
def test_gzip(caller, caplog, body, status):
    assert caller.rest("tfpivot:predict", body, {"Content-Encoding": "gzip"})[0] == status
    caller.rest("tfpivot")  # by now the server has finished with the first connection
    assert "Traceback" not in caplog.text


def test_a_stalled_rest_upload_times_out(caller, monkeypatch):
    monkeypatch.setattr(rest_port, "STALL_SECONDS", 0.05)
    assert caller.rest("tfpivot:predict", b"{", {"Content-Length": "100"})[0] == 408


def test_a_connection_with_half_its_headers_is_closed(stand_in_run, monkeypatch):
    monkeypatch.setattr(rest_port, "IDLE_SECONDS", 0.05)
    with (
        start_server(stand_in_run, port=0, rest_port=0) as server,
        closing(http.client.HTTPConnection("127.0.0.1", server.rest_port, timeout=60)) as link,
    ):
        link.send(b"POST /v1/models/tfpivot:predict HTTP/1.1\r\nHo")
        assert link.sock.recv(1) == b""


def test_a_stalled_grpc_upload_times_out(caller, monkeypatch):
    monkeypatch.setattr(grpc_api, "UPLOAD_SECONDS", 0.05)
    over = threading.Event()

    def nothing_yet():
        over.wait(60)
        yield from ()

    with pytest.raises(grpc.RpcError, match="stalled"):
        caller.channel.stream_unary(PREDICT)(nothing_yet())
    over.set()


def test_stopping_tells_those_who_outlast_the_grace(stand_in_run, monkeypatch):
    monkeypatch.setattr(lifecycle, "STOP_GRACE_SECONDS", 0.05)
    entered, released = threading.Semaphore(0), threading.Event()

    def held(*arguments):
        entered.release()
        released.wait(60)

    with ThreadPoolExecutor() as pool:
        server = start_server(stand_in_run, port=0, rest_port=0)
        monkeypatch.setattr(SavedModel, "translate", held)
        with closing(servers.Caller(server.port, server.rest_port)) as caller:
            over_grpc = pool.submit(caller.translate, b"a")
            over_rest = pool.submit(caller.rest, "tfpivot:predict", {"inputs": ["a" * 5000]})
            assert entered.acquire(timeout=60) and entered.acquire(timeout=60)
            server.stop()  # returns while the model is still held
            assert over_grpc.exception().code() == grpc.StatusCode.UNAVAILABLE
            assert over_rest.result() == (503, {"error": "The server is stopping."})
        released.set()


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


@pytest.mark.parametrize("file", [MANIFEST, "variables/variables.index"])
def test_a_restart_falls_back_to_the_newest_good_version(own_export, second_version, file):
    servers.add_version(own_export, second_version)
    damaged = servers.add_version(own_export, own_export / "1")
    (damaged / file).write_bytes(b"damaged")
    with servers.built_in(own_export) as server:
        assert server.translate(b"a") == [b"A2"]
        assert server.states() == {2: "AVAILABLE", 3: "END"}
    with pytest.raises(UserError, match="damaged"):
        start_server(damaged, port=0, rest_port=0)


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
    real, attempts = batching.Batcher.answer, []

    async def busy(*arguments):
        attempts.append(None)
        if len(attempts) <= full_for:
            raise batching.QueueFull
        return await real(*arguments)

    monkeypatch.setattr(batching.Batcher, "answer", busy)
    with open_translator(caller.url) as translator:
        if full_for == 2:
            assert translator.translate(["a"], ("de", "en"))[0].text == "A"
        else:
            with pytest.raises(UserError, match="UNAVAILABLE.*queue is full"):
                translator.translate(["a"], ("de", "en"))
    assert len(attempts) == 3


def test_the_client_retries_when_tf_serving_has_no_thread(stand_in_run, monkeypatch):
    real, failures = Service.predict, [Failure(grpc.StatusCode.RESOURCE_EXHAUSTED, "no thread")]

    async def predict(*arguments):
        if failures:
            raise failures.pop()
        return await real(*arguments)

    monkeypatch.setattr(Service, "predict", predict)
    with servers.built_in(stand_in_run) as server, open_translator(server.url) as translator:
        assert translator.translate(["a"], ("de", "en"))[0].text == "A"
    assert not failures


def test_a_full_queue_is_503_over_rest(caller, monkeypatch):
    monkeypatch.setattr(batching, "QUEUE_TEXTS", 0)
    assert caller.rest("tfpivot:predict", {"instances": ["a"]})[0] == 503


def test_the_client_gives_up_at_its_deadline(caller, monkeypatch):
    async def never(*arguments):
        await asyncio.Event().wait()

    monkeypatch.setattr(batching.Batcher, "answer", never)
    monkeypatch.setattr(client, "PREDICT_DEADLINE_SECONDS", 0.1)
    with open_translator(caller.url) as translator, pytest.raises(UserError, match="DEADLINE"):
        translator.translate(["a"], ("de", "en"))


def test_the_client_explains_what_it_cannot_do(caller):
    with pytest.raises(UserError, match="--name"):
        open_translator(caller.url + "-other")
    with open_translator(caller.url) as translator, pytest.raises(UserError, match="n-best"):
        translator.alternatives(["a"], ("de", "en"), 2)
