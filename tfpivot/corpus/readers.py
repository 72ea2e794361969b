"""Which reader a source gets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfpivot.config.data import CaptionSource, ParallelSource, TextSource
from tfpivot.corpus import (
    aligned,
    android,
    iapr,
    json_files,
    plain_text,
    po_files,
    subtitles,
    tables,
    tbx_files,
    xliff_files,
    xml_files,
)
from tfpivot.corpus.languages import matches
from tfpivot.corpus.lines import extension
from tfpivot.corpus.rows import Rows
from tfpivot.corpus.verses import joined_ranges
from tfpivot.errors import UserError

_READERS: dict[str, Callable[[Path, Any], Rows]] = {
    "tsv": tables.tsv_rows,
    "csv": tables.csv_rows,
    "xlsx": tables.xlsx_rows,
    "jsonl": json_files.jsonl_rows,
    "coco": json_files.coco_rows,
    "iapr": iapr.iapr_rows,
    "tmx": xml_files.tmx_rows,
    "xliff": xliff_files.xliff_rows,
    "po": po_files.po_rows,
    "tbx": tbx_files.tbx_rows,
}
_TWO_FILE_READERS: dict[str, Callable[[ParallelSource], Rows]] = {
    "lines": aligned.line_rows,
    "iwslt": aligned.iwslt_rows,
    "subtitles": subtitles.subtitle_rows,
    "android": android.android_rows,
}
_SUBTITLES = {".srt", ".vtt"}
_TABLES = {".tsv": "tsv", ".csv": "csv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_TABLES |= dict.fromkeys((".jsonl", ".ndjson"), "jsonl")
_PARALLEL = _TABLES | {".json": "jsonl", ".tmx": "tmx", ".po": "po", ".tbx": "tbx"}
_PARALLEL |= dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff")
_CAPTIONS = _TABLES | {".json": "coco"} | dict.fromkeys(iapr.LANGUAGES, "iapr")
_NOT_READ = {".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".parquet"}
_NOT_READ |= {".zip", ".tar", ".tgz", ".bz2", ".xz", ".mo"}
_NOT_PLAIN = {".xml", *_SUBTITLES, *_PARALLEL} - {".tsv", ".csv"}


def sentence_rows(source: TextSource) -> Rows:
    _refuse_pipe(source.path)
    suffix = _kind(source.path, source.language)
    if suffix in _SUBTITLES:
        return subtitles.subtitle_text_rows(source)
    _require_plain(source.path, suffix)
    return plain_text.plain_rows(source)


def caption_rows(source: CaptionSource) -> Rows:
    path = source.path
    _refuse_pipe(path)
    if path.is_dir() and source.format != "iapr":
        listings = (path / "metadata.jsonl", path / "metadata.csv")
        path = next((listing for listing in listings if listing.is_file()), path)
    name = "iapr" if path.is_dir() else source.format or _format_of(path, _CAPTIONS)
    return _READERS[name](path, source)


def pair_rows(source: ParallelSource, torn: bool = False) -> Rows:
    if not (path := source.path):
        return joined_ranges(_TWO_FILE_READERS[source.format or _format_of_two(source)](source))
    _refuse_pipe(path)
    if source.format in (None, "jsonl") and json_files.opens_an_object(path):
        return json_files.jsonl_rows(path, source, torn)  # corrections, under any name
    return joined_ranges(_READERS[source.format or _format_of(path, _PARALLEL)](path, source))


def _format_of_two(source: ParallelSource) -> str:
    paths = source.files
    suffixes = list(map(_kind, paths, source.languages))
    if set(suffixes) <= _SUBTITLES:
        return "subtitles"
    if set(suffixes) == {".xml"} and all(map(android.holds_resources, paths)):
        return "android"
    if set(suffixes) <= {".xml", ".sgm"} or all("train.tags." in path.name for path in paths):
        return "iwslt"
    for path, suffix in zip(paths, suffixes, strict=True):
        _require_plain(path, suffix)
    return "lines"


def _kind(path: Path, language: str) -> str:
    """The extension, unless it is the language's code, as in `train.tar` for Rarámuri."""
    suffix = extension(path)
    return "" if matches(suffix[1:], language) else suffix


def _format_of(path: Path, formats: dict[str, str]) -> str:
    suffix = extension(path)
    if suffix not in formats and suffix in _NOT_READ | _NOT_PLAIN:
        raise UserError(
            f"{path}: a {suffix} file is not read here. Save it as one of "
            f"{', '.join(sorted({*formats.values()}))}; if it is one, set `format:`. Two files "
            "with one language each go in `paths`."
        )
    return formats.get(suffix, "tsv")


def _require_plain(path: Path, suffix: str) -> None:
    if suffix in _NOT_READ | _NOT_PLAIN:
        raise UserError(f"{path}: plain text is needed here, not a {suffix} file. Save it as .txt.")


def _refuse_pipe(path: Path) -> None:
    """A file is read once to find its layout, and again for its rows."""
    if path.is_fifo():
        raise UserError(f"{path}: a pipe can be read only once. Save its text in a file.")
