"""What the table commands share: named runs that resume, and Markdown output."""

import argparse
import fnmatch
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from tfpivot import cli
from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.errors import UserError
from tfpivot.files import write_text

Metrics = dict[str, Any]
NOT_RUN = "not run"
COST = ["steps", "minutes"]
UNTIL_THE_BUDGET_ENDS = {"patience": 10**6, "max_epochs": 10**6}  # of `training`


class Runs:
    """Each run is a process of its own, in `out/<name>`. A finished one is only read."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.out: Path = arguments.out
        self._only: list[str] = arguments.only
        self._overrides: list[str] = arguments.overrides

    def wanted(self, name: str) -> bool:
        return any(fnmatch.fnmatch(name, pattern) for pattern in self._only)

    def data_folder(self, name: str) -> Path:
        return self.out / "data" / name

    def config(self, name: str) -> Config:
        """The values that a run was trained with."""
        return load_config(self.out / name / "config.yaml")

    def metrics(
        self, name: str, config: Callable[[], dict[str, Any]], fixed: Sequence[str] = ()
    ) -> Metrics | None:
        """None if the run is neither finished nor asked for. `fixed` overrides even `--set`."""
        result = self.out / name / "metrics.json"
        if not result.exists():
            if not self.wanted(name):
                return None
            path = self.out / f"{name}.yaml"
            write_text(path, yaml.safe_dump(config(), sort_keys=False))
            print(f"== {name}", file=sys.stderr, flush=True)
            command = [
                sys.executable,
                "-m",
                "tfpivot.train",
                str(path),
                "--out",
                str(result.parent),
            ]
            for override in (*self._overrides, *fixed):
                command += ["--set", override]
            if status := subprocess.run(command, stdout=sys.stderr, check=False).returncode:
                sys.exit(status)
        return json.loads(result.read_bytes())


def table_parser(
    description: str | None,
    source: str = "the data set's folder; Multi30K is downloaded without it",
    source_required: bool = False,
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--source", type=Path, required=source_required, help=source)
    parser.add_argument("--out", type=Path, required=True, help="a folder for data and runs")
    parser.add_argument(
        "--only",
        nargs="*",
        default=["*"],
        metavar="PATTERN",
        help="train only runs with these names",
    )
    cli.add_overrides(parser, "training.max_minutes=10")
    return parser


def both_ways(pair: Direction) -> list[list[str]]:
    return [list(pair), list(pair[::-1])]


def score_cell(scores: Metrics, bleu: str = "bleu") -> str:
    return f"{scores[bleu]:.1f} / {scores['chrf']:.1f}"


def test_cell(metrics: Metrics | None, direction: Direction, bleu: str = "bleu") -> str:
    if not metrics:
        return NOT_RUN
    scores = metrics["test"].get(signature_name(direction))
    return score_cell(scores, bleu) if scores else ""


def cost_cells(metrics: Metrics | None) -> list[str]:
    if not metrics or "steps" not in metrics:
        return ["", ""]
    return [f"{metrics['steps']:,}", f"{metrics['minutes']:.0f}"]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def run_command(main: Callable[[], None]) -> None:
    cli.show_progress()
    try:
        main()
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
