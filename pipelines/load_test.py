"""Load the built-in server with gRPC clients on loopback, through a version change.

Each client sends one sentence at a time, and every reply is checked against the offline
translation. The run is left untouched: the server watches a temporary copy of its export.
With --costliest, one client sends sentences while the costliest requests run.
"""

import argparse
import asyncio
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
import numpy as np
import psutil

from pipelines.costly_requests import measure_under_costly_requests
from tfpivot import runtime
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.translator import choose_direction, open_translator
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.errors import UserError

OFFLINE_BATCH = 64
DEADLINE_SECONDS = 30
MEMORY_SAMPLES = 20


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    versions: Counter[int] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    crossed: int = 0  # the offline translation of another sentence
    differing: int = 0  # the offline translation of no sentence
    memory_mb: list[int] = field(default_factory=list)
    seconds: float = 0.0


def load_test(
    version: Path, direction: Direction, texts: list[str], clients: int, seconds: float
) -> dict[str, Any]:
    expected, offline_rate = _translate_offline(version, direction, texts)
    with tempfile.TemporaryDirectory() as folder:
        export_root = Path(folder)
        shutil.copytree(version, export_root / "1")
        shutil.copytree(version, export_root / ".next")
        with _server(export_root) as (address, process):
            load = _Load(address, signature_name(direction), expected, seconds)
            tally = asyncio.run(load.run(clients, export_root, process))
    if not tally.latencies:
        raise UserError(f"No request was answered: {dict(tally.failures)}")
    served_rate = len(tally.latencies) / tally.seconds
    p50, p99 = np.percentile(tally.latencies, [50, 99]) * 1000
    return {
        "clients": clients,
        "seconds": round(tally.seconds, 1),
        "replies_by_version": dict(tally.versions),
        "failures": dict(tally.failures),
        "crossed_replies": tally.crossed,
        "differing_replies": tally.differing,
        "served_sentences_per_second": round(served_rate, 1),
        "offline_sentences_per_second": round(offline_rate, 1),
        "throughput_ratio": round(served_rate / offline_rate, 3),
        "p50_ms": round(p50, 1),
        "p99_ms": round(p99, 1),
        "server_memory_mb": tally.memory_mb,
    }


def costliest_test(
    version: Path, direction: Direction, texts: list[str], seconds: float
) -> dict[str, Any]:
    runtime.start_tensorflow()
    with _server(version) as (address, process):
        signature = signature_name(direction)
        return measure_under_costly_requests(address, process, signature, texts, seconds)


def _translate_offline(
    version: Path, direction: Direction, texts: list[str]
) -> tuple[dict[bytes, bytes], float]:
    """Each text's translation, and the texts a second in batches taken in the file's order."""
    batches = [texts[i : i + OFFLINE_BATCH] for i in range(0, len(texts), OFFLINE_BATCH)]
    with open_translator(version) as translator:
        translator.translate(batches[0], direction)
        started = time.perf_counter()
        found = [each for batch in batches for each in translator.translate(batch, direction)]
        rate = len(texts) / (time.perf_counter() - started)
    pairs = list(zip(texts, found, strict=True))
    for text, translation in pairs:
        if translation.refusal:
            raise UserError(f"Remove the line that begins {text[:40]!r}: {translation.refusal}")
    return {text.encode(): translation.text.encode() for text, translation in pairs}, rate


@contextmanager
def _server(export_root: Path) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "tfpivot.serve", str(export_root), "--port=0", "--rest-port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            address = urlsplit(process.stdout.readline().strip()).netloc
            if not address:
                raise UserError("The server did not start.")
            yield address, psutil.Process(process.pid)
        finally:
            process.terminate()


class _Load:
    def __init__(
        self, address: str, signature: str, expected: dict[bytes, bytes], seconds: float
    ) -> None:
        # Imported late, so that TensorFlow has been started quietly.
        from tfpivot.deploy.tensors import predict_request

        self._address = address
        self._seconds = seconds
        self._cases = [
            (predict_request("tfpivot", signature, [text]), translation)
            for text, translation in expected.items()
        ]
        self._translations = set(expected.values())
        self._tally = Tally()
        self._over = False

    async def run(self, clients: int, export_root: Path, server: psutil.Process) -> Tally:
        started = time.perf_counter()
        async with asyncio.TaskGroup() as tasks:
            for seed in range(clients):
                tasks.create_task(self._client(random.Random(seed)))
            for sample in range(MEMORY_SAMPLES):
                if sample == MEMORY_SAMPLES // 2:
                    (export_root / ".next").rename(export_root / "2")
                await asyncio.sleep(self._seconds / MEMORY_SAMPLES)
                self._tally.memory_mb.append(server.memory_info().rss // 10**6)
            self._over = True
        self._tally.seconds = time.perf_counter() - started
        return self._tally

    async def _client(self, chance: random.Random) -> None:
        from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

        own_connection = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        async with grpc.aio.insecure_channel(self._address, own_connection) as channel:
            predict = PredictionServiceStub(channel).Predict
            while not self._over:
                request, expected = chance.choice(self._cases)
                started = time.perf_counter()
                try:
                    reply = await predict(request, timeout=DEADLINE_SECONDS)
                except grpc.RpcError as error:
                    self._tally.failures[error.code().name] += 1
                else:
                    self._record(reply, expected, time.perf_counter() - started)

    def _record(self, reply: Any, expected: bytes, latency: float) -> None:
        self._tally.latencies.append(latency)
        self._tally.versions[reply.model_spec.version.value] += 1
        (translation,) = reply.outputs["translation"].string_val
        if translation == expected:
            return
        if translation in self._translations:
            self._tally.crossed += 1
        else:
            self._tally.differing += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", metavar="RUN", type=Path)
    parser.add_argument("text", metavar="TEXTFILE", type=Path, help="one sentence a line")
    parser.add_argument("--from", dest="source")
    parser.add_argument("--to", dest="target")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--costliest", action="store_true")
    arguments = parser.parse_args()
    try:
        version = resolve_version(arguments.run)
        directions = read_manifest(version).directions
        direction = choose_direction(directions, arguments.source, arguments.target)
        texts = [line for line in arguments.text.read_bytes().decode().split("\n") if line.strip()]
        if not texts:
            raise UserError(f"{arguments.text} holds no sentence.")
        if arguments.costliest:
            print(
                json.dumps(costliest_test(version, direction, texts, arguments.seconds), indent=2)
            )
            return
        report = load_test(version, direction, texts, arguments.clients, arguments.seconds)
    except (UserError, OSError, UnicodeDecodeError) as error:
        parser.exit(2, f"error: {error}\n")
    print(json.dumps(report, indent=2))
    if report["failures"] or report["crossed_replies"]:
        sys.exit("Some requests failed or got another's reply.")
    if 2 not in report["replies_by_version"]:
        sys.exit("The second version never answered. Give it more --seconds.")


if __name__ == "__main__":
    main()
