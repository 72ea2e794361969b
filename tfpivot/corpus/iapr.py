"""IAPR TC-12 annotations: one file per picture and language, tagged like XML but not XML."""

import html
import re
from pathlib import Path

from tfpivot.config.data import CaptionSource
from tfpivot.corpus.contents import Caption
from tfpivot.corpus.languages import matches
from tfpivot.corpus.lines import extension, read_lines
from tfpivot.corpus.rows import Row, Rows
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise

LANGUAGES = {".eng": "en", ".ger": "de", ".spa": "es"}


def read_iapr_annotation(path: Path, encoding: str | None = "latin-1") -> Caption:
    """The picture's path within the data set, and its whole description."""
    text = " ".join(line for _, line in read_lines(path, encoding))
    return Caption(_field(path, text, "IMAGE"), _field(path, text, "DESCRIPTION"))


def iapr_rows(path: Path, source: CaptionSource) -> Rows:
    files = [path]
    if path.is_dir():
        files = sorted(
            file
            for file in path.rglob("[!.]*")
            if extension(file) in LANGUAGES and matches(LANGUAGES[extension(file)], source.language)
        )
    if not files:
        raise UserError(
            f"{path}: this folder has no metadata.jsonl, no metadata.csv and no IAPR TC-12 "
            f"annotations in {source.language}. Name the file of captions."
        )
    for file in files:
        image, text = read_iapr_annotation(file, source.encoding)
        yield Row(0, (image or "", text))


def _field(path: Path, text: str, tag: str) -> str:
    content, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    if not closed:
        raise UserError(f"{path}: an IAPR TC-12 annotation needs <{tag}>. Restore the file.")
    # Only whole entities: a bare ampersand is text here.
    return normalise(re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), content))
