"""Time training beside an earlier checkout of this project, on the pairs of a config.

Both train `method: supervised` on the first direction, with the sizes that this checkout chooses
and otherwise their own defaults. The lexical bias and R-Drop are off unless the config or `--set`
turns them on, and then only here. Each is a process that trains only in its turn.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from pipelines.runs import print_table, run_command
from pipelines.speed.turns import SETTLE_SECONDS
from tfpivot import cli, runtime
from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.load import load_corpus
from tfpivot.errors import UserError
from tfpivot.recipe.sizing import sized

THIS_CHECKOUT = Path(__file__).parents[2]
EQUAL = {
    "network": {"width", "hidden", "heads", "encoder_layers", "decoder_layers", "dropout"},
    "vocabulary": {"size", "fold_capitals"},
    "training": {"batch_tokens"},
}
# Nothing but steps may happen in a turn.
ENDLESS = {"max_steps": 10**8, "max_epochs": 10**6, "checkpoint_seconds": 10**8}


def equal_settings(config: Config) -> dict[str, Any]:
    chosen = sized(config, load_corpus(config)[0])
    settings = chosen.model_dump(mode="json", include=EQUAL)
    settings["training"] |= ENDLESS
    data = config.data.model_dump(mode="json", include={"parallel"}, exclude_defaults=True)
    directions = [list(config.directions[0])]
    return {"method": "supervised", "directions": directions, "data": data} | settings


@contextmanager
def training(checkout: Path, settings: dict[str, Any], run: Path) -> Iterator[subprocess.Popen]:
    config = run.with_suffix(".yaml")
    config.write_text(yaml.safe_dump(settings), "utf-8")
    script = Path(__file__).with_name("training_in_turns.py")
    with subprocess.Popen(
        [sys.executable, "-B", "-P", script, config, run],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def tokens_a_second(process: subprocess.Popen, steps: int) -> float:
    assert process.stdin and process.stdout
    time.sleep(SETTLE_SECONDS)
    print(steps, file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        raise UserError("training stopped; the cause is above")
    return float(answer)


def main() -> None:
    parser = argparse.ArgumentParser("python -m pipelines.speed.checkouts", description=__doc__)
    parser.add_argument("config", type=Path, metavar="CONFIG")
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--steps", type=int, default=40, help="steps in a turn (40)")
    parser.add_argument("--repeats", type=int, default=5, help="turns for each (5)")
    cli.add_overrides(parser, "network.width=192")
    arguments = parser.parse_args()
    if min(arguments.steps, arguments.repeats) < 1:
        parser.error("--steps and --repeats must be at least 1")
    if not (arguments.against / "tfpivot/api.py").is_file():
        raise UserError(f"{arguments.against} is no checkout of tfpivot; name its top folder")
    config = load_config(arguments.config, arguments.overrides)
    settings = equal_settings(config)
    extras = {
        "network": settings["network"] | {"lexical_bias": config.network.lexical_bias},
        "training": settings["training"] | {"consistency": config.training.consistency},
    }

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        rivals: list[subprocess.Popen] = []
        for checkout, own in ((THIS_CHECKOUT, settings | extras), (arguments.against, settings)):
            run = Path(folder, str(len(rivals)))
            rivals.append(stack.enter_context(training(checkout, own, run)))
            tokens_a_second(rivals[-1], arguments.steps)  # the warm-up
        turns = [
            [tokens_a_second(rival, arguments.steps) for rival in rivals]
            for _ in range(arguments.repeats)
        ]
    ratios = [this / earlier for this, earlier in turns]
    row = [
        "Target tokens a second",
        *(f"{median(rates):,.0f}" for rates in zip(*turns, strict=True)),
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
    ]
    sizes = ", ".join(f"{key} {value}" for key, value in settings["network"].items())
    header = ["", "this checkout", "the earlier one", "ratio"]
    print_table(f"Training on {runtime.cores()} cores: {sizes}", header, [row])


if __name__ == "__main__":
    run_command(main)
