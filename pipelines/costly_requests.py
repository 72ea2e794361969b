"""What a server does for others, on cancelling and on SIGTERM, while it has the most to do."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
import psutil

from tfpivot.errors import UserError
from tfpivot.text import limits

SENTENCE_WORDS = (1, 20, 200)
IDLE_CPU_PERCENT = 5


def measure_under_costly_requests(
    address: str, server: psutil.Process, signature: str, sentences: list[str], seconds: float
) -> dict[str, Any]:
    """Ends the server. The two largest requests run at once: the longest texts, and the most."""
    # Imported late, so that TensorFlow has been started quietly.
    from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

    from tfpivot.deploy.tensors import predict_request

    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        predict = PredictionServiceStub(channel).Predict.future

        def send(*texts: bytes) -> grpc.Future:
            return predict(predict_request("tfpivot", signature, texts))

        alone = _latencies(send, sentences, seconds / 10)
        tried = [_longest_accepted(send, server, text) for text in _hard_texts(sentences)]
        _, text = max(tried)
        share = _cut(text, limits.MAX_REQUEST_BYTES // limits.MAX_BATCH_TEXTS)
        costly = [
            [text] * (limits.MAX_REQUEST_BYTES // len(text)),
            [share] * limits.MAX_BATCH_TEXTS,
        ]

        running = [send(*texts) for texts in costly]
        beside = _latencies(send, sentences, seconds)
        if not all(request.cancel() for request in running):
            raise UserError("A costly request ended before the measurement. Give fewer --seconds.")
        cancelled = time.perf_counter()
        while server.cpu_percent(0.5) > IDLE_CPU_PERCENT:
            pass
        idle_after = time.perf_counter() - cancelled

        running = [send(*texts) for texts in costly]
        time.sleep(1)
        terminated = time.perf_counter()
        server.terminate()
        status = server.wait()
        return {
            "costly_text_bytes": len(text),
            "cpu_seconds_of_the_texts_tried": [round(cost, 1) for cost, _ in tried],
            "sentence_seconds_alone": alone,
            "sentence_seconds_beside_costly_requests": beside,
            "idle_seconds_after_cancelling": round(idle_after, 1),
            "exit_seconds_after_sigterm": round(time.perf_counter() - terminated, 1),
            "exit_status": int(status),
            "costly_clients_were_told": [request.code().name for request in running],
        }


def _hard_texts(sentences: list[str]) -> Iterator[bytes]:
    """Words in random order, in sentences of several lengths; then words of random letters."""
    chance = random.Random(0)
    words = sorted({word for word in " ".join(sentences).split() if word.isalpha()})
    letters = sorted(set("".join(words).lower()))
    made_up = ["".join(chance.choices(letters, k=2)) for _ in words]
    kinds = [(words, length) for length in SENTENCE_WORDS] + [(made_up, max(SENTENCE_WORDS))]
    for stock, length in kinds:
        text = b""
        while len(text) < limits.MAX_TEXT_BYTES:
            sentence = " ".join(chance.choices(stock, k=length))
            text += f"{sentence[0].upper()}{sentence[1:]}! ".encode()
        yield _cut(text, limits.MAX_TEXT_BYTES)


def _longest_accepted(
    send: Callable[..., grpc.Future], server: psutil.Process, text: bytes
) -> tuple[float, bytes]:
    """The CPU seconds that it takes, and as much of `text` as the graph will take."""
    while True:
        before = _cpu_seconds(server)
        code = send(text).code()
        if code == grpc.StatusCode.OK:
            return _cpu_seconds(server) - before, text
        if code != grpc.StatusCode.INVALID_ARGUMENT or not text:
            raise UserError(f"The server answered {code.name}.")
        text = _cut(text, len(text) * 95 // 100)


def _cut(text: bytes, size: int) -> bytes:
    return text[:size].decode(errors="ignore").encode()


def _latencies(
    send: Callable[..., grpc.Future], sentences: list[str], seconds: float
) -> dict[str, float]:
    chance, found, end = random.Random(0), [], time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        send(chance.choice(sentences).encode()).result()
        found.append(time.perf_counter() - started)
        time.sleep(0.2)
    return {
        "requests": len(found),
        "median": round(statistics.median(found), 3),
        "longest": round(max(found), 3),
    }


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system
