"""Time the preparation of generated sentence pairs at two sizes, each in a process of its own.

Preparation is what `train` does before its first step: reading, vocabulary and TFRecords.
Loading TensorFlow counts towards the memory but not the time, where it would flatter the ratio.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipelines.runs import print_table, run_command
from tfpivot import runtime
from tfpivot.config import Config
from tfpivot.corpus.contents import signature_name
from tfpivot.corpus.load import load_corpus
from tfpivot.run.run_folder import RunFolder

DIRECTION = ("en", "de")
WORDS = 50_000
SENTENCE_WORDS = (5, 20)
PAIRS_AT_ONCE = 10_000


class Cost(NamedTuple):
    seconds: dict[str, float]
    peak_bytes: int
    examples: int


def write_pairs(path: Path, count: int) -> None:
    """Two made-up languages whose words follow Zipf's law, and translate one for one."""
    rng = np.random.default_rng(0)
    lexicons = []
    for vowels in ("aeiou", "aeiouäöü"):
        syllables = np.array([c + v for c in "bdfghklmnprstvz" for v in vowels])
        rows = zip(rng.choice(syllables, (WORDS, 4)), rng.integers(1, 5, WORDS), strict=True)
        lexicons.append(np.array(["".join(row[:size]) for row, size in rows], object))
    frequencies = 1 / np.arange(1, WORDS + 1)
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, count, PAIRS_AT_ONCE):
            size = min(PAIRS_AT_ONCE, count - start)
            words = rng.choice(WORDS, (size, SENTENCE_WORDS[1]), p=frequencies / frequencies.sum())
            lengths = rng.integers(*SENTENCE_WORDS, size, endpoint=True)
            for row, length in zip(words, lengths, strict=True):
                sides = (" ".join(lexicon[row[:length]]).capitalize() for lexicon in lexicons)
                file.write(".\t".join(sides) + ".\n")


def prepare(pairs: Path) -> Cost:
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.data.records import RecordStore
    from tfpivot.data.vocabulary import Vocabularies

    data = {"parallel": [{"languages": DIRECTION, "path": pairs}]}
    config = Config.model_validate(
        {"method": "supervised", "directions": [DIRECTION], "data": data}
    )
    run, seconds = RunFolder(pairs.with_name("run")), {}

    @contextmanager
    def timing(name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        seconds[name] = time.perf_counter() - began

    with timing("reading"):
        corpus, _ = load_corpus(config)
        run.open(config, corpus)
    with timing("vocabulary"):
        texts = {language: corpus.training_text(language) for language in DIRECTION}
        vocabularies = Vocabularies.learn(texts, config.vocabulary, joint=True)
    with timing("TFRecords"):
        records = RecordStore(run.records, vocabularies).records(
            signature_name(DIRECTION), DIRECTION, corpus.parallel.pairs(DIRECTION)
        )
    seconds["all"] = sum(seconds.values())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024), records.count)


def measure(count: int) -> Cost:
    print(f"Preparing {count:,} pairs.", file=sys.stderr, flush=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        pairs = Path(folder, "pairs.tsv")
        write_pairs(pairs, count)
        return process.submit(prepare, pairs).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pairs", type=int, nargs=2, default=[100_000, 1_000_000], metavar=("FEW", "MANY")
    )
    counts = parser.parse_args().pairs
    if min(counts) < 100:
        parser.error("--pairs must be at least 100")
    costs = [measure(count) for count in counts]

    def row(title: str, values: list[float], form: str) -> list[str]:
        return [title, *(format(value, form) for value in values), f"{values[1] / values[0]:.1f}"]

    rows = [
        row("Examples written", [cost.examples for cost in costs], ","),
        *(
            row(f"Seconds, {name}", [cost.seconds[name] for cost in costs], ".1f")
            for name in costs[0].seconds
        ),
        row("Peak memory, GB", [cost.peak_bytes / 1e9 for cost in costs], ".2f"),
    ]
    header = ["", *(f"{count:,} pairs" for count in counts), "ratio"]
    print_table("Preparing generated data", header, rows)


if __name__ == "__main__":
    run_command(main)
