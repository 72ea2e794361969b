"""Train a few steps on generated sentence pairs at two sizes, each in a process of its own.

Loading TensorFlow counts towards the memory but not the time, where it would flatter the ratio.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from pipelines.runs import print_table, run_command
from tfpivot import runtime
from tfpivot.config import Config
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.clock import Clock

DIRECTION = ("en", "de")
WORDS = 50_000
SENTENCE_WORDS = (5, 20)
PAIRS_AT_ONCE = 10_000
STEPS = 10


class Cost(NamedTuple):
    seconds: dict[str, float]
    held_bytes: int  # after the last step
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


def train_briefly(pairs: Path) -> Cost:
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.run.runner import fitted

    data = {"parallel": [{"languages": DIRECTION, "path": pairs}]}
    training = {"max_steps": STEPS, "validations": 1}
    config = Config.model_validate({"directions": [DIRECTION], "data": data, "training": training})
    with Clock() as clock:
        opened = open_run(config, RunFolder(pairs.with_name("run")))
        seconds = {"reading": clock.seconds()}
        with fitted(opened, clock):
            seconds["all"] = clock.seconds()
            held = psutil.Process().memory_info().rss
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, held, peak_bytes, opened.corpus.parallel.count(DIRECTION))


def measure(count: int) -> Cost:
    print(f"Training on {count:,} pairs.", file=sys.stderr, flush=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        pairs = Path(folder, "pairs.tsv")
        write_pairs(pairs, count)
        return process.submit(train_briefly, pairs).result()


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
        row("Pairs kept", [cost.examples for cost in costs], ","),
        *(
            row(f"Seconds, {name}", [cost.seconds[name] for cost in costs], ".1f")
            for name in costs[0].seconds
        ),
        row("Memory held in training, GB", [cost.held_bytes / 1e9 for cost in costs], ".2f"),
        row("Peak memory, GB", [cost.peak_bytes / 1e9 for cost in costs], ".2f"),
    ]
    header = ["", *(f"{count:,} pairs" for count in counts), "ratio"]
    print_table("Training on generated data", header, rows)


if __name__ == "__main__":
    run_command(main)
