"""Prepared files and their config entries. An unchanged file is left untouched."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tfpivot.files import write_text

Data = dict[str, Any]  # a config's `data` section
Entry = dict[str, Any]  # one source in it
Row = Sequence[str]

_SEPARATORS_TO_SPACES = str.maketrans("\t\r\n", "   ")


def pairs_entry(out: Path, split: str, languages: Sequence[str], pairs: Iterable[Row]) -> Entry:
    path = write_rows(out / f"{'-'.join(languages)}.{split}.tsv", pairs)
    return {"languages": list(languages), "path": path}


def captions_entry(out: Path, split: str, language: str, captions: Iterable[Row]) -> Entry:
    path = write_rows(out / f"{language}.captions.{split}.tsv", captions)
    return {"language": language, "path": path}


def monolingual_entry(out: Path, language: str, sentences: Iterable[str]) -> Entry:
    path = write_rows(out / f"{language}.mono.txt", ([sentence] for sentence in sentences))
    return {"language": language, "path": path}


def write_rows(path: Path, rows: Iterable[Row]) -> str:
    text = "".join(
        "\t".join(cell.translate(_SEPARATORS_TO_SPACES) for cell in row) + "\n" for row in rows
    )
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(path, text)
    return str(path.resolve())
