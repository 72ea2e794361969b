"""Train the recipe for a few steps on generated pairs at two sizes, and print time and memory.

Each size has a process of its own. Needs the `benchmarks` extra.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import psutil

from pipelines.runs import both_ways, print_table, run_command
from tfpivot import runtime
from tfpivot.config import Config
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.clock import Clock

DIRECTION = ("en", "de")
WORDS = 50_000
SENTENCE_WORDS = (5, 20)
PAIRS_AT_ONCE = 10_000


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


def train(pairs: Path, steps: int) -> dict[str, float]:
    runtime.start_tensorflow_for_training()
    from tfpivot.run.runner import fitted

    data = {"parallel": [{"languages": DIRECTION, "path": pairs}]}
    training = {"max_steps": steps, "validations": 2}
    config = Config.model_validate(
        {"directions": both_ways(DIRECTION), "data": data, "training": training}
    )
    began, times, held = time.perf_counter(), [], []

    def after_step(*_: object) -> None:
        times.append(time.perf_counter() - began)
        held.append(psutil.Process().memory_info().rss / 1e9)

    with Clock() as clock, patch("tfpivot.training.summaries.Summaries.add_step", after_step):
        opened = open_run(config, RunFolder(pairs.with_name("run")))
        reading = time.perf_counter() - began
        with fitted(opened, clock):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "Seconds of reading": reading,
        "Seconds to the first step": times[0],
        "Steady memory in training, GB": median(held[len(held) // 2 :]),
        "Most memory after any step, GB": max(held),
        "Peak memory, preparation included, GB": peak
        / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
    }


def measure(count: int, steps: int) -> dict[str, float]:
    print(f"Training on {count:,} pairs.", file=sys.stderr, flush=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        pairs = Path(folder, "pairs.tsv")
        write_pairs(pairs, count)
        return process.submit(train, pairs, steps).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pairs", type=int, nargs=2, default=[100_000, 1_000_000], metavar=("FEW", "MANY")
    )
    parser.add_argument("--steps", type=int, default=200, help="training steps (200)")
    arguments = parser.parse_args()
    if min(arguments.pairs) < 100 or arguments.steps < 1:
        parser.error("--pairs must be at least 100, and --steps at least 1")
    few, many = (measure(count, arguments.steps) for count in arguments.pairs)
    rows = [
        [name, f"{few[name]:.2f}", f"{many[name]:.2f}", f"{many[name] - few[name]:+.2f}"]
        for name in few
    ]
    header = ["", *(f"{count:,} pairs" for count in arguments.pairs), "growth"]
    print_table(f"{arguments.steps} steps of the recipe on generated pairs", header, rows)


if __name__ == "__main__":
    run_command(main)
