"""Drafting a document on disk with an export, on disk or behind a server."""

import logging
import os
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from tfpivot import documents
from tfpivot.corpus.contents import Direction
from tfpivot.deploy.translator import choose_direction, is_remote, open_translator
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.documents.document import Document
from tfpivot.documents.drafting import Progress
from tfpivot.documents.formats import format_of
from tfpivot.documents.languages import check_direction, fitting_directions
from tfpivot.errors import UserError
from tfpivot.files import replacing

log = logging.getLogger(__name__)


def translate_document(
    model: str | Path,
    file: str | Path,
    out: str | Path,
    *,
    source: str | None = None,
    target: str | None = None,
    column: str | None = None,
    into: str | None = None,
    progress: Progress | None = None,
) -> documents.Draft:
    """Writes the draft of `file` to `out`. An earlier file of that name is kept beside it."""
    file, out = Path(file), Path(out)
    _check_paths(file, out)
    with file.open("rb") as opened:
        content = opened.read(documents.MAX_BYTES + 1)
    document = documents.read(str(file), content, column, into)
    if not is_remote(model):  # a mistake is answered before the model loads
        _direction(document, read_manifest(resolve_version(model)).directions, source, target)
    with open_translator(model) as translator:
        direction = _direction(document, translator.directions, source, target)
        log.info("Drafting %s from %s into %s.", file, *direction)
        draft = documents.draft_document(
            document, lambda texts: translator.translate(texts, direction), direction, progress
        )
    if out.exists() and out.read_bytes() != draft.content:
        log.warning("The earlier %s is kept as %s.", out, _keep_a_copy(out))
    with replacing(out.resolve()) as written:
        written.write(draft.content)
    return draft


def _direction(
    document: Document, known: Sequence[Direction], source: str | None, target: str | None
) -> Direction:
    try:
        direction = choose_direction(fitting_directions(document, known), source, target)
    except UserError:  # what was asked for outranks what the file suggests
        direction = choose_direction(known, source, target)
    check_direction(document, direction)
    return direction


def _check_paths(file: Path, out: Path) -> None:
    if not file.is_file():
        raise UserError(f"{file}: {'not a' if file.exists() else 'no such'} file. Check the path.")
    if out.exists() and not out.is_file():
        raise UserError(f"{out}: this is not an ordinary file. Name a file for the draft.")
    if out.exists() and out.samefile(file):
        raise UserError(f"{out}: this is the document itself. Name another file for the draft.")
    if format_of(file.name) and format_of(out.name) not in (None, format_of(file.name)):
        raise UserError(f"{out}: a draft keeps its document's format. End it in {file.suffix}.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UserError(f"{out}: nothing can be written in {folder}. Name another folder.")


def _keep_a_copy(path: Path) -> Path:
    """It may hold a day of someone's corrections."""
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    shutil.copy2(path, copy)
    return copy
