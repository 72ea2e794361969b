"""Which module reads which file. Each is imported only when it is needed."""

import codecs
import importlib
import re
from pathlib import PurePath
from typing import NamedTuple

from tfpivot.documents.collector import collector_paused
from tfpivot.documents.document import Document
from tfpivot.documents.limits import MAX_BYTES, MAX_SEGMENTS
from tfpivot.errors import UserError


class Format(NamedTuple):
    module: str
    extensions: tuple[str, ...]
    is_table: bool = False


_FORMATS = (
    Format("po", (".po", ".pot")),
    Format("xliff", (".xlf", ".xliff", ".sdlxliff")),
    Format("subtitles", (".srt",)),
    Format("subtitles", (".vtt",)),
    Format("markdown", (".md", ".markdown")),
    Format("web_page", (".html", ".htm", ".xhtml")),
    Format("word", (".docx",)),
    Format("plain_text", (".txt",)),
    Format("delimited", (".csv",), is_table=True),
    Format("delimited", (".tsv",), is_table=True),
    Format("workbook", (".xlsx",), is_table=True),
)
EXTENSIONS = tuple(extension for format in _FORMATS for extension in format.extensions)

_SIGNATURES = {
    "a PO file": re.compile(rb'^msgid ".*"\s*\n(?:".*"\s*\n)*msg(?:str|id_plural) "', re.MULTILINE),
    "an XLIFF file": re.compile(rb"\A\s*(?:<[?!][^>]*>\s*)*<xliff\s"),
    "subtitles": re.compile(rb"\A\s*(?:WEBVTT\s|\d+\s*\n[\d:,.]+ *--> *\d)"),
    "an Office file": re.compile(rb"\APK\x03\x04"),
}


def format_of(name: str) -> Format | None:
    extension = PurePath(name).suffix.lower()
    return next((format for format in _FORMATS if extension in format.extensions), None)


def recognise(start: bytes) -> str | None:
    """What these first bytes are the start of, if translating it line by line would destroy it."""
    start = start.removeprefix(codecs.BOM_UTF8)
    return next((kind for kind, signature in _SIGNATURES.items() if signature.search(start)), None)


@collector_paused()
def read(name: str, content: bytes, column: str | None = None, into: str | None = None) -> Document:
    format = format_of(name)
    if format is None:
        raise UserError(
            f"{name}: the name must end in one of {' '.join(EXTENSIONS)}. Save the file in one of "
            "these formats or, if it is plain text, name it .txt."
        )
    if len(content) > MAX_BYTES:
        raise UserError(f"{name}: the file is over {MAX_BYTES // 10**6} MB. Split it.")
    if (column or into) and not format.is_table:
        raise UserError(f"{name}: only a table has columns. Leave out --column and --into.")
    reader = importlib.import_module(f"{__package__}.{format.module}").read
    document = reader(name, content, column, into) if format.is_table else reader(name, content)
    if len(document.segments) > MAX_SEGMENTS:
        raise UserError(f"{name}: the file has over {MAX_SEGMENTS:,} segments. Split it.")
    return document
