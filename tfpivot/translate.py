"""Draft a document, or translate standard input to standard output, one line out per line in."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tfpivot import cli, documents
from tfpivot.deploy.drafts import translate_document
from tfpivot.deploy.lines import translate_lines
from tfpivot.deploy.translator import (
    Translation,
    check_alternatives,
    choose_direction,
    is_remote,
    open_translator,
)
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.documents.formats import recognise
from tfpivot.errors import UserError
from tfpivot.text import limits

CHUNK_BYTES = 1 << 16  # about a thousand sentences
REMARKS_SHOWN = 10

log = logging.getLogger("tfpivot")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [FILE --out DRAFT] [options]"
    parser.add_argument("model", metavar="MODEL", help="a run, an export or grpc://host:port/name")
    file = parser.add_argument(
        "file", metavar="FILE", help=f"a document to draft: {' '.join(documents.EXTENSIONS)}"
    )
    file.required = False  # with nargs="?", it could not follow an option
    parser.add_argument("--out", metavar="DRAFT", help="where the draft of FILE is written")
    optional = "; may be left out if only one direction fits"
    parser.add_argument("--from", dest="source", metavar="LANGUAGE", help="such as de" + optional)
    parser.add_argument("--to", dest="target", metavar="LANGUAGE", help="such as en" + optional)
    parser.add_argument("--column", metavar="NAME", help="the column of a table to translate")
    parser.add_argument("--into", metavar="NAME", help="the column to fill; added if it is missing")
    parser.add_argument(
        "--flags",
        action="store_true",
        help="start each line with its flags and a tab; for a FILE, list its flagged segments",
    )
    parser.add_argument("--scores", action="store_true", help="write score <TAB> translation")
    parser.add_argument(
        "--n-best",
        type=int,
        metavar="N",
        help="write up to N pairs of score <TAB> translation on each line, best first "
        f"(at most {limits.MAX_ALTERNATIVES}; not over gRPC)",
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.file is None:
        _translate_lines(arguments)
    else:
        _draft(arguments)


def _draft(arguments: argparse.Namespace) -> None:
    if not arguments.out:
        raise UserError(f"Say where the draft of {arguments.file} goes, with --out DRAFT.")
    if arguments.scores or arguments.n_best is not None:
        raise UserError("--scores and --n-best are for lines on standard input, not for a FILE.")
    with _progress_bar(unit=" segments", disable=not sys.stderr.isatty()) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        draft = translate_document(
            arguments.model,
            arguments.file,
            arguments.out,
            source=arguments.source,
            target=arguments.target,
            column=arguments.column,
            into=arguments.into,
            progress=show,
        )
    if arguments.flags:
        for remark in draft.remarks:
            sys.stdout.buffer.write(f"{','.join(remark.flags)}\t{remark.source}\n".encode())
        sys.stdout.buffer.flush()
    refused = [remark for remark in draft.remarks if remark.refusal]
    for remark in refused[:REMARKS_SHOWN]:
        log.warning("%s, %r: %s", arguments.file, remark.source[:60], remark.refusal)
    log.info("Wrote %s. %s", arguments.out, draft.counts)
    if refused:
        raise UserError(f"The draft lacks the segments that were refused: {len(refused):,}.")


def _translate_lines(arguments: argparse.Namespace) -> None:
    _check_before_loading(arguments)
    with open_translator(arguments.model) as translator:
        direction = choose_direction(translator.directions, arguments.source, arguments.target)

        def translate(texts: Sequence[str]) -> list[list[Translation]]:
            if arguments.n_best:
                return translator.alternatives(texts, direction, arguments.n_best)
            return [[best] for best in translator.translate(texts, direction)]

        with_scores = arguments.scores or arguments.n_best is not None
        refused = translate_lines(
            _read_chunks(), sys.stdout.buffer, translate, with_scores, arguments.flags
        )
    if refused:
        raise UserError(f"Lines refused and left empty: {refused:,}. Each is named above.")


def _check_before_loading(arguments: argparse.Namespace) -> None:
    if arguments.out or arguments.column or arguments.into:
        raise UserError("--out, --column and --into need a document: translate MODEL FILE --out …")
    if arguments.n_best is not None:
        check_alternatives(arguments.n_best)
    with suppress(OSError):  # a pipe cannot be read ahead, and is checked as it arrives
        _refuse_a_document(os.pread(sys.stdin.fileno(), CHUNK_BYTES, 0))
    if not is_remote(arguments.model):
        directions = read_manifest(resolve_version(arguments.model)).directions
        choose_direction(directions, arguments.source, arguments.target)
    elif arguments.n_best is not None:
        raise UserError("--n-best does not work over gRPC. Name the run or its export.")


def _refuse_a_document(start: bytes) -> None:
    if kind := recognise(start):
        raise UserError(
            f"Standard input holds {kind}, which translating line by line would destroy. "
            "Name the file instead: tfpivot translate MODEL FILE --out DRAFT"
        )


def _read_chunks() -> Iterator[bytes]:
    """Whatever has arrived: a line from a person or a slow pipe, a full batch from a file."""
    descriptor = sys.stdin.fileno()
    quiet = sys.stdin.isatty() or sys.stdout.isatty() or not sys.stderr.isatty()
    size = os.fstat(descriptor).st_size or None
    with _progress_bar(total=size, unit="B", unit_scale=True, disable=quiet) as bar:
        chunk = os.read(descriptor, CHUNK_BYTES)
        _refuse_a_document(chunk)
        while chunk:
            yield chunk
            bar.update(len(chunk))
            chunk = os.read(descriptor, CHUNK_BYTES)


@contextmanager
def _progress_bar(**options: Any) -> Iterator[Any]:
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    with tqdm(delay=2, **options) as bar, logging_redirect_tqdm([log]):
        yield bar


if __name__ == "__main__":
    cli.run_verb("translate")
