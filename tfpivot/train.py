"""Read the data, train, export and score. Run again, it resumes."""

import argparse
from pathlib import Path
from typing import Any

from tfpivot import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="a YAML config")
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="the run's folder")
    cli.add_overrides(parser, "training.max_minutes=20")


def run(arguments: argparse.Namespace) -> None:
    from tfpivot.config.file import load_config

    config = load_config(arguments.config, arguments.overrides)
    from tfpivot import api

    if metrics := api.train(config, arguments.out):
        print_outcome(metrics, arguments.out)


def print_outcome(metrics: dict[str, Any], run: Path) -> None:
    from tfpivot.scoring.outputs import describe_counts

    for split in ("dev", "test"):
        for name, scores in metrics[split].items():
            print(
                f"{split} {name}: BLEU {scores['bleu']:.1f}, chrF {scores['chrf']:.1f}, "
                f"paper-style BLEU {scores['bleu_lc_tok']:.1f} ({describe_counts(scores)})"
            )
    for name, signs in metrics["unpaired"].items():
        print(f"{name}, with no references: {signs['verdict']['headline']}")
    for warning in metrics["warnings"]:
        print(f"warning: {warning}")
    print(f"model: {run / 'export' / metrics['export']}")
    print(f"report: {run / 'report.html'}")


if __name__ == "__main__":
    cli.run_verb("train")
