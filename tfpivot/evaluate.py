"""Score a model on a parallel set, or compare two models."""

import argparse
import json
from pathlib import Path

from tfpivot import cli


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, an export or grpc://host:port/name")
    parser.add_argument(
        "--from", dest="source", required=True, metavar="LANGUAGE", help="the source language"
    )
    parser.add_argument(
        "--to", dest="target", required=True, metavar="LANGUAGE", help="the references' language"
    )
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="one parallel file, or two line-aligned files with the source first",
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.add_argument("--encoding", help="the files' encoding, if it is not UTF-8")
    parser.add_argument(
        "--compare",
        metavar="OTHER_MODEL",
        help="score this model too, and test whether the difference is significant",
    )


def run(arguments: argparse.Namespace) -> None:
    from tfpivot.run.evaluation import describe, evaluate

    result = evaluate(
        arguments.model,
        (arguments.source, arguments.target),
        arguments.files,
        compare=arguments.compare,
        encoding=arguments.encoding,
    )
    print(json.dumps(result, indent=2) if arguments.json else describe(result))


if __name__ == "__main__":
    cli.run_verb("evaluate")
