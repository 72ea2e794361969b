"""Write a run's next export from its checkpoint."""

import argparse
from pathlib import Path

from tfpivot import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder that `train` wrote")
    parser.add_argument(
        "--format",
        choices=["savedmodel", "ctranslate2"],
        default="savedmodel",
        help="savedmodel goes to RUN/export/<version>, ctranslate2 to RUN/ctranslate2/<version>",
    )
    cli.add_overrides(parser, "decoding.beam_size=1")


def run(arguments: argparse.Namespace) -> None:
    from tfpivot import api

    print(api.export(arguments.run, arguments.overrides, arguments.format))


if __name__ == "__main__":
    cli.run_verb("export")
