"""Time a Transformer run beside CTranslate2 and PyTorch, on the cores that this process may use.

Rivals take turns after a warm-up, and each figure is the median turn. The run is left untouched:
exports go to a temporary copy. Needs the `benchmarks` extra.
"""

import argparse
import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

from pipelines.runs import print_table, run_command
from tfpivot import runtime
from tfpivot.config.file import load_config
from tfpivot.corpus.load import read_pairs
from tfpivot.deploy.translator import choose_direction
from tfpivot.errors import UserError
from tfpivot.run.run_folder import RunFolder


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m pipelines.speed", description=__doc__)
    parser.add_argument("run", metavar="RUN", type=Path)
    parser.add_argument("--from", dest="source", metavar="LANGUAGE")
    parser.add_argument("--to", dest="target", metavar="LANGUAGE")
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="TESTFILE",
        help="one parallel file, or two line-aligned files with the source first",
    )
    parser.add_argument("--only", choices=["decoding", "training"], help="skip the other part")
    counts = {
        "sentences": (1000, "the most test sentences to use"),
        "singles": (50, "sentences translated one at a time in a turn"),
        "steps": (10, "training steps in a turn"),
        "repeats": (3, "turns for each rival"),
    }
    for name, (default, meaning) in counts.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} ({default})")
    arguments = parser.parse_args()
    for name in counts:
        if getattr(arguments, name) < 1:
            parser.error(f"--{name} must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    run = RunFolder.trained(arguments.run)
    config = load_config(run.config)
    if config.network.kind != "transformer":
        raise UserError(f"{run.path} has no Transformer; name a run that has one")
    direction = choose_direction(config.directions, arguments.source, arguments.target)
    pairs = read_pairs(arguments.files, direction)[: arguments.sentences]
    peers = {"decoding": "ctranslate2", "training": "torch"}
    parts = [arguments.only] if arguments.only else list(peers)
    for part in parts:
        if not importlib.util.find_spec(peers[part]):
            raise UserError(f"{peers[part]} is not installed; run: pip install '.[benchmarks]'")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    if parts == ["training"]:
        runtime.start_tensorflow_for_training()
    else:
        runtime.start_tensorflow_for_small_ops()

    header = ["", "tfpivot", "peer", "ratio"]
    if "decoding" in parts:
        from pipelines.speed.decoding import compare_decoding

        with tempfile.TemporaryDirectory() as copy:
            for path in (run.identity, run.config, run.vocabulary, run.checkpoint):
                shutil.copy(path, copy)
            rows = compare_decoding(
                Path(copy), direction, pairs, arguments.singles, arguments.repeats
            )
        title = f"{len(pairs):,} sentences beside CTranslate2 float32, {runtime.cores()} cores"
        print_table(title, header, rows)
    if "training" in parts:
        from pipelines.speed.training import compare_training

        rows = compare_training(run, config, direction, arguments.steps, arguments.repeats)
        print_table(f"Training beside PyTorch, {runtime.cores()} cores", header, rows)


if __name__ == "__main__":
    run_command(main)
