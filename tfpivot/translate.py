"""Translate standard input to standard output, one line out per line in."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Sequence

from tfpivot import cli
from tfpivot.deploy.lines import translate_lines
from tfpivot.deploy.translator import (
    Translation,
    check_alternatives,
    choose_direction,
    is_remote,
    open_translator,
)
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.errors import UserError
from tfpivot.text import limits

CHUNK_BYTES = 1 << 16  # about a thousand sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, an export or grpc://host:port/name")
    optional = "; may be left out if only one direction fits"
    parser.add_argument("--from", dest="source", metavar="LANGUAGE", help="such as de" + optional)
    parser.add_argument("--to", dest="target", metavar="LANGUAGE", help="such as en" + optional)
    parser.add_argument("--scores", action="store_true", help="write score <TAB> translation")
    parser.add_argument(
        "--n-best",
        type=int,
        metavar="N",
        help="write up to N pairs of score <TAB> translation on each line, best first "
        f"(at most {limits.MAX_ALTERNATIVES}; not over gRPC)",
    )


def run(arguments: argparse.Namespace) -> None:
    _check_before_loading(arguments)
    with open_translator(arguments.model) as translator:
        direction = choose_direction(translator.directions, arguments.source, arguments.target)

        def translate(texts: Sequence[str]) -> list[list[Translation]]:
            if arguments.n_best:
                return translator.alternatives(texts, direction, arguments.n_best)
            return [[best] for best in translator.translate(texts, direction)]

        with_scores = arguments.scores or arguments.n_best is not None
        refused = translate_lines(_read_chunks(), sys.stdout.buffer, translate, with_scores)
    if refused:
        raise UserError(f"Lines refused and left empty: {refused:,}. Each is named above.")


def _check_before_loading(arguments: argparse.Namespace) -> None:
    if arguments.n_best is not None:
        check_alternatives(arguments.n_best)
    if not is_remote(arguments.model):
        directions = read_manifest(resolve_version(arguments.model)).directions
        choose_direction(directions, arguments.source, arguments.target)
    elif arguments.n_best is not None:
        raise UserError("--n-best does not work over gRPC. Name the run or its export.")


def _read_chunks() -> Iterator[bytes]:
    """Whatever has arrived: a line from a person or a slow pipe, a full batch from a file."""
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    descriptor = sys.stdin.fileno()
    quiet = sys.stdin.isatty() or sys.stdout.isatty() or not sys.stderr.isatty()
    size = os.fstat(descriptor).st_size or None
    with (
        tqdm(total=size, unit="B", unit_scale=True, delay=2, disable=quiet) as bar,
        logging_redirect_tqdm([logging.getLogger("tfpivot")]),
    ):
        while chunk := os.read(descriptor, CHUNK_BYTES):
            yield chunk
            bar.update(len(chunk))


if __name__ == "__main__":
    cli.run_verb("translate")
