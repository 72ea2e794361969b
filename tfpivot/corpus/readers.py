"""Which reader a source gets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfpivot.config.data import CaptionSource, ParallelSource, TextSource
from tfpivot.corpus import aligned, iapr, json_files, po_files, tables, tbx_files, xml_files
from tfpivot.corpus.lines import extension, read_lines
from tfpivot.corpus.rows import Row, Rows
from tfpivot.errors import UserError

_READERS: dict[str, Callable[[Path, Any], Rows]] = {
    "tsv": tables.tsv_rows,
    "csv": tables.csv_rows,
    "xlsx": tables.xlsx_rows,
    "jsonl": json_files.jsonl_rows,
    "coco": json_files.coco_rows,
    "iapr": iapr.iapr_rows,
    "tmx": xml_files.tmx_rows,
    "xliff": xml_files.xliff_rows,
    "po": po_files.po_rows,
    "tbx": tbx_files.tbx_rows,
}
_TABLES = {".tsv": "tsv", ".csv": "csv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_TABLES |= dict.fromkeys((".jsonl", ".ndjson"), "jsonl")
_PARALLEL = _TABLES | {".json": "jsonl", ".tmx": "tmx", ".po": "po", ".tbx": "tbx"}
_PARALLEL |= dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), "xliff")
_CAPTIONS = _TABLES | {".json": "coco"} | dict.fromkeys(iapr.LANGUAGES, "iapr")
_NOT_READ = {".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".parquet"}
_NOT_READ |= {".zip", ".tar", ".tgz", ".bz2", ".xz", ".mo"}
_NOT_PLAIN = {
    ".xlsx",
    ".xlsm",
    ".jsonl",
    ".ndjson",
    ".json",
    ".tmx",
    ".po",
    ".tbx",
    ".xlf",
    ".xliff",
    ".xml",
}


def sentence_rows(source: TextSource) -> Rows:
    _require_plain(source.path)
    return (Row(number, (line,)) for number, line in read_lines(source.path, source.encoding))


def caption_rows(source: CaptionSource) -> Rows:
    path = source.path
    if path.is_dir() and source.format != "iapr":
        listings = (path / "metadata.jsonl", path / "metadata.csv")
        path = next((listing for listing in listings if listing.is_file()), path)
    name = "iapr" if path.is_dir() else source.format or _format_of(path, _CAPTIONS)
    return _READERS[name](path, source)


def pair_rows(source: ParallelSource, torn: bool = False) -> Rows:
    if path := source.path:
        if source.format in (None, "jsonl") and json_files.opens_an_object(path):
            return json_files.jsonl_rows(path, source, torn)  # corrections, under any name
        return _READERS[source.format or _format_of(path, _PARALLEL)](path, source)
    if source.format:
        return aligned.aligned_rows(source, iwslt=source.format == "iwslt")
    iwslt = all(
        extension(path) in (".xml", ".sgm") or "train.tags." in path.name for path in source.files
    )
    if not iwslt:
        for path in source.files:
            _require_plain(path)
    return aligned.aligned_rows(source, iwslt)


def _format_of(path: Path, formats: dict[str, str]) -> str:
    suffix = extension(path)
    if suffix not in formats and suffix in _NOT_READ | _NOT_PLAIN:
        raise UserError(
            f"{path}: a {suffix} file is not read here. Save it as one of "
            f"{', '.join(sorted({*formats.values()}))}; if it is one, set `format:`."
        )
    return formats.get(suffix, "tsv")


def _require_plain(path: Path) -> None:
    if extension(path) in _NOT_READ | _NOT_PLAIN:
        raise UserError(
            f"{path}: plain text is needed here, not a {extension(path)} file. Save it as .txt, "
            "with one sentence a line."
        )
