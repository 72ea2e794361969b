"""Time every interface of a run: check, translate, each document format, REST, gRPC and export.

Commands are timed as users run them, start-up included. Documents are timed in one process, in
turns with the same sentences as bare lines. The run is left untouched: a temporary copy is used.
"""

import argparse
import gc
import io
import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from pipelines.runs import print_table, run_command
from pipelines.speed.sample_documents import COLUMN, INTO, sample_documents
from tfpivot import api, documents, runtime
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.lines import translate_lines
from tfpivot.deploy.translator import Translation, choose_direction, open_translator
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.documents.formats import format_of
from tfpivot.errors import UserError
from tfpivot.run.run_folder import RunFolder

PARTS = ("commands", "documents", "servers", "export")
LINES, PARAGRAPHS, SEGMENTS, SERVED, SINGLES = 100_000, 2_000, 500, 2_000, 100  # at --size 1
SENTENCES_PER_PARAGRAPH = 5
TEXTS_PER_REQUEST = 128

Row = list[str]
Translate = Callable[[Sequence[str]], Sequence[Translation]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m pipelines.speed.interfaces", description=__doc__
    )
    parser.add_argument("run", metavar="RUN", type=Path)
    parser.add_argument(
        "sentences",
        metavar="TEXTFILE",
        type=Path,
        help=f"source sentences, one on each line; at --size 1, {10 * SEGMENTS:,} distinct ones",
    )
    parser.add_argument("--from", dest="source", metavar="LANGUAGE")
    parser.add_argument("--to", dest="target", metavar="LANGUAGE")
    parser.add_argument("--size", type=float, default=1.0, help="scales every input (1)")
    parser.add_argument("--repeats", type=int, default=3, help="turns for each document (3)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--without-model",
        action="store_true",
        help="documents get their input back as the translation, and are timed in CPU seconds",
    )
    arguments = parser.parse_args()
    if arguments.size <= 0 or arguments.repeats < 1:
        parser.error("--size and --repeats must be above 0")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    config = RunFolder.trained(arguments.run).config
    known = read_manifest(resolve_version(arguments.run)).directions
    direction = choose_direction(known, arguments.source, arguments.target)
    lines = arguments.sentences.read_text("utf-8-sig").splitlines()
    sentences = list(dict.fromkeys(filter(None, map(str.strip, lines))))

    def sized(count: int) -> int:
        return max(1, round(count * arguments.size))

    # A document's repeated segments are translated once, which would flatter it.
    if len(sentences) < (needed := 10 * sized(SEGMENTS)):
        raise UserError(
            f"{arguments.sentences}: give {needed:,} distinct lines, or a lower --size."
        )
    header, cores = ["", "seconds", "sentences a second"], f"{runtime.cores()} cores"
    if "commands" in arguments.only:
        rows = time_commands(arguments.run, config, direction, sentences, sized)
        print_table(f"Commands, {cores}", header, list(rows))
    if "documents" in arguments.only:
        rows = _documents(arguments, direction, sentences[:needed])
        columns = ["", f"seconds for {needed // 10:,}", f"for {needed:,}", "growth"]
        rates = [f"rate against bare lines at {needed // 10:,}", f"at {needed:,}"]
        print_table(f"Documents, {cores}", [*columns, *rates], list(rows))
    if "servers" in arguments.only:
        rows = time_servers(arguments.run, direction, sentences, sized)
        print_table(f"The built-in server and one client, {cores}", header, list(rows))
    if "export" in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(arguments.run, Path(folder) / "run")
            print_table(f"Export, {cores}", header, [_row("`export`", _command("export", copy))])


def time_commands(
    run: Path, config: Path, direction: Direction, sentences: list[str], sized: Callable[[int], int]
) -> Iterator[Row]:
    translate = partial(_command, "translate", run, *_options(direction))
    yield _row("`--help`", _command("--help"))
    yield _row("`check`", _command("check", config))
    yield _row("`translate`, start-up", translate())
    yield _row("`translate`, one line", translate(lines=sentences[:1]))
    lines = _repeated(sentences, sized(LINES))
    yield _row(f"`translate`, {len(lines):,} lines", translate(lines=lines), len(lines))
    lines = _repeated(sentences, sized(PARAGRAPHS) * SENTENCES_PER_PARAGRAPH)
    paragraphs = [" ".join(group) for group in _groups(lines, SENTENCES_PER_PARAGRAPH)]
    yield _row(
        f"`translate`, {len(paragraphs):,} paragraphs", translate(lines=paragraphs), len(lines)
    )


def _documents(
    arguments: argparse.Namespace, direction: Direction, sentences: list[str]
) -> Iterator[Row]:
    timed = partial(time_documents, direction, sentences, arguments.repeats)
    if arguments.without_model:
        yield from timed(lambda texts: [Translation(t, 0.0) for t in texts], time.process_time)
        return
    with open_translator(arguments.run) as translator:
        yield from timed(partial(translator.translate, direction=direction), time.perf_counter)


def time_documents(
    direction: Direction,
    sentences: list[str],
    repeats: int,
    translate: Translate,
    clock: Callable[[], float],
) -> Iterator[Row]:
    """At a tenth of the sentences, and at all of them."""

    def bare_lines(text: bytes) -> None:
        translate_lines([text], io.BytesIO(), lambda texts: [[t] for t in translate(texts)], False)

    def draft(name: str, content: bytes) -> None:
        columns = (
            (COLUMN, INTO) if (format := format_of(name)) and format.is_table else (None, None)
        )
        documents.draft(name, content, translate, direction, *columns)

    def seconds_alone(job: Callable[[], object]) -> float:
        gc.collect()  # what the job before it left behind
        return _seconds(job, clock)

    medians: list[dict[str, float]] = []
    for share in (sentences[: len(sentences) // 10], sentences):
        jobs = {"bare lines": partial(bare_lines, "\n".join([*share, ""]).encode())}
        for name, content in sample_documents(share, direction).items():
            jobs[name] = partial(draft, name, content)
        if not medians:
            for job in jobs.values():  # imports, and the graph's first call
                job()
        turns = [{name: seconds_alone(job) for name, job in jobs.items()} for _ in range(repeats)]
        medians.append({name: median(turn[name] for turn in turns) for name in jobs})
    usual, tenfold = medians
    for name in usual:
        rates = (f"{seconds['bare lines'] / seconds[name]:.2f}" for seconds in medians)
        growth = f"{tenfold[name] / usual[name]:.1f}"
        yield [name, f"{usual[name]:.3f}", f"{tenfold[name]:.3f}", growth, *rates]


def time_servers(
    run: Path, direction: Direction, sentences: list[str], sized: Callable[[int], int]
) -> Iterator[Row]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with api.serve(run, port=0, rest_port=0) as server, open_translator(server.url) as remote:

        def over_rest(texts: Sequence[str]) -> None:
            body = {"signature_name": signature_name(direction), "inputs": {"text": texts}}
            with opener.open(f"{server.rest_url}:predict", json.dumps(body).encode()) as reply:
                reply.read()

        clients: dict[str, Callable[[Sequence[str]], object]] = {
            "REST": over_rest,
            "gRPC": partial(remote.translate, direction=direction),
        }
        singles, many = (_repeated(sentences, sized(count)) for count in (SINGLES, SERVED))
        for name, ask in clients.items():
            ask(singles[:1])
            latency = median(_seconds(partial(ask, [text])) for text in singles)
            yield _row(f"{name}, one sentence (median)", latency, 1)
            seconds = sum(
                _seconds(partial(ask, group)) for group in _groups(many, TEXTS_PER_REQUEST)
            )
            yield _row(
                f"{name}, {len(many):,} in requests of {TEXTS_PER_REQUEST}", seconds, len(many)
            )
        seconds = _command("translate", server.url, *_options(direction), lines=singles[:1])
        yield _row("`translate grpc://…`, one line", seconds)


def _command(*arguments: str | Path, lines: Sequence[str] = ()) -> float:
    """The seconds that `tfpivot ARGUMENTS` takes, with a file of these lines as its input."""
    command = [sys.executable, "-c", "from tfpivot import cli; cli.main()", *map(str, arguments)]
    with tempfile.TemporaryFile() as file:
        file.writelines(f"{line}\n".encode() for line in lines)
        file.seek(0)
        began = time.perf_counter()
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"tfpivot {arguments[0]} failed: {done.stderr.strip()}")
    return time.perf_counter() - began


def _seconds(job: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    job()
    return clock() - began


def _options(direction: Direction) -> list[str]:
    return ["--from", direction[0], "--to", direction[1]]


def _repeated(sentences: Sequence[str], count: int) -> list[str]:
    return list(islice(cycle(sentences), count))


def _groups(texts: list[str], size: int) -> list[list[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def _row(title: str, seconds: float, sentences: int | None = None) -> Row:
    return [title, f"{seconds:.3f}", f"{sentences / seconds:,.0f}" if sentences else ""]


if __name__ == "__main__":
    run_command(main)
