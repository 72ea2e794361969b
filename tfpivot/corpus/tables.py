"""TSV, CSV and xlsx files."""

import csv
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from tfpivot.config.data import CaptionSource
from tfpivot.corpus.layout import SAMPLE_ROWS, Record, Table, TwoColumnSource
from tfpivot.corpus.lines import MAX_LINE_CHARACTERS, Lines, open_bytes, read_lines
from tfpivot.corpus.quoting import quoting_of
from tfpivot.corpus.rows import Doubt, Rows
from tfpivot.errors import UserError

MAX_WORKBOOK_BYTES = 2**30  # unpacked

_DELIMITERS = ("\t", ",", ";", "|")
_FLICKR_NUMBER = re.compile(r"^([^\t#]+\.\w+)#\d+[\t ]")  # `1.jpg#0`, then a tab or a space
_EXCEL_HINT = re.compile(r'"?sep=([^"])"?')


def tsv_rows(path: Path, source: TwoColumnSource) -> Rows:
    def lines() -> Lines:
        read = read_lines(path, source.encoding)
        if isinstance(source, CaptionSource):
            return ((number, _FLICKR_NUMBER.sub("\\1\t", line)) for number, line in read)
        return read

    table = Table(path, source, _split_at_tabs(lines()))
    if source.format:  # the user says that a quote is text
        if quoting_of(lines()).by_spreadsheet:
            yield Doubt("cells look quoted by a spreadsheet; `format: csv` takes those quotes off")
        yield from table.rows("\t")
    elif not table.sample and _headed_delimiters(path, source):
        yield from csv_rows(path, source)  # such as a captions.txt that starts `image,caption`
    else:
        yield from Table(path, source, tsv_records(path, lines)).rows("\t")


def tsv_records(path: Path, lines: Callable[[], Lines]) -> Iterator[Record]:
    """Cells end at tabs, and a quote is text unless a spreadsheet wrote it."""
    quoting = quoting_of(lines())
    if not quoting.by_spreadsheet:
        return _split_at_tabs(lines())
    if quoting.contrary_line:
        raise UserError(
            f"{path}, line {quoting.contrary_line}: a quote here is text, but other cells are "
            "quoted as by a spreadsheet. Save the file from the spreadsheet again or, for pairs "
            "and captions, set `format: csv` (quotes are taken off) or `format: tsv` (they stay)."
        )
    return csv_records(path, lines(), "\t")


def _split_at_tabs(lines: Lines) -> Iterator[Record]:
    return ((number, line.split("\t")) for number, line in lines)


def csv_rows(path: Path, source: TwoColumnSource) -> Rows:
    delimiter = source.delimiter or _delimiter(path, source)
    records = csv_records(path, read_lines(path, source.encoding), delimiter)
    return Table(path, source, records).rows(delimiter)


def csv_records(path: Path, lines: Lines, delimiter: str, strict: bool = True) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    # The csv module would end a row at a lone carriage return, and refuse a space after a quote.
    texts = (line.replace("\r", " ").rstrip(" ") + "\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if not (line == 1 and _EXCEL_HINT.fullmatch(delimiter.join(cells))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: not valid CSV ({error}). Put a cell that holds a quote in "
            'quotes and double its own, as in "a ""b"" c".'
        ) from None


def _csv_sample(path: Path, source: TwoColumnSource, delimiter: str) -> list[Record]:
    records = csv_records(path, read_lines(path, source.encoding), delimiter, strict=False)
    return list(islice(records, SAMPLE_ROWS))


def _headed_delimiters(path: Path, source: TwoColumnSource) -> list[str]:
    return [
        delimiter
        for delimiter in _DELIMITERS
        if Table(path, source, iter(_csv_sample(path, source, delimiter))).named_layout()
    ]


def _delimiter(path: Path, source: TwoColumnSource) -> str:
    """The one that gives a header, or else the most rows of one width."""
    _, first_line = next(read_lines(path, source.encoding), (0, ""))
    if hint := _EXCEL_HINT.fullmatch(first_line):
        return hint[1]
    evenness = {}
    for delimiter in _headed_delimiters(path, source) or _DELIMITERS:
        widths = Counter(len(cells) for _, cells in _csv_sample(path, source, delimiter))
        evenness[delimiter] = max((rows for width, rows in widths.items() if width > 1), default=0)
    best = [delimiter for delimiter, rows in evenness.items() if rows == max(evenness.values())]
    if len(best) > 1 and best[0] != "\t" and evenness[best[0]]:
        raise UserError(
            f"{path}: the cells could be separated by {' or '.join(map(repr, best))}. "
            "Say which in `delimiter:`."
        )
    return best[0]


def xlsx_rows(path: Path, source: TwoColumnSource) -> Rows:
    import openpyxl  # slow to import

    with open_bytes(path) as file:
        try:
            if (
                sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
                > MAX_WORKBOOK_BYTES
            ):
                raise UserError(f"{path}: the workbook unpacks to over 1 GB. Save it as CSV.")
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                yield from _workbook_rows(path, source, book.worksheets)
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
            raise UserError(
                f"{path}: not a readable .xlsx workbook ({error}). Save it again as .xlsx, "
                "without a password."
            ) from None


def _workbook_rows(path: Path, source: TwoColumnSource, sheets: list[Any]) -> Rows:
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    tables = {
        sheet.title: Table(path, source, _sheet_records(sheet))
        for sheet in sheets
        if sheet.title == source.sheet or (not source.sheet and sheet.sheet_state == "visible")
    }
    if not tables:
        raise UserError(f"{path}: there is no sheet {source.sheet!r}. Set `sheet:` to {titles}.")
    wide = [title for title, table in tables.items() if table.sample]
    chosen = [title for title in wide if tables[title].named_layout()] or wide
    if len(chosen) > 1:
        raise UserError(f"{path}: several sheets hold a table. Set `sheet:` to one of {titles}.")
    title = chosen[0] if chosen else next(iter(tables))
    if len(wide) > 1:
        yield Doubt(f"of the sheets {titles}, only {title!r} is read; `sheet:` names another")
    yield from tables[title].rows(None)


def _sheet_records(sheet: Any) -> Iterator[Record]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state a wrong size
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [unescape(_cell_text(cell)) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # such as #N/A
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
