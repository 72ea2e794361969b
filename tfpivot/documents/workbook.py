"""A column of an Excel workbook, on every visible sheet that has it.

openpyxl reads it. Its writer would drop shapes, slicers and the values of formulas, so the new
cells are put into the sheets' own XML.
"""

import io
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import openpyxl

from tfpivot.corpus.contents import Direction
from tfpivot.documents import columns
from tfpivot.documents.document import Document, Segment, note, text_of
from tfpivot.documents.office import Package, unreadable
from tfpivot.documents.worksheet import Worksheet

_LAST_ROW = 2**20


class _Gap(NamedTuple):
    row: int
    segment: Segment


class _Job(NamedTuple):
    sheet: Worksheet
    header_row: int | None  # if the target column needs a heading
    source: int
    target: int
    gaps: list[_Gap]


def read(name: str, content: bytes, column: str | None, into: str | None) -> Document:
    package = Package(name, content)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            samples = [_first_rows(sheet) for sheet in sheets]
            fullest = max(samples, key=len, default=[])
            column, into = columns.checked_names(name, fullest, column, into)
            jobs = [
                _job(package, sheet, header)
                for sheet, sample in zip(sheets, samples, strict=True)
                if (header := columns.find_header(name, sample, column, into))
            ]
    except (LookupError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise unreadable(name, error) from None
    if not jobs:
        raise columns.no_such_column(name, fullest, column)

    def write(direction: Direction) -> bytes:
        for sheet, header_row, source, target, gaps in jobs:
            if header_row:
                sheet.put(header_row, target, into, like=source)
            for row, segment in gaps:
                if pieces := segment.filling():
                    sheet.put(row, target, text_of(pieces), like=source)
            sheet.add_notes(target, {row: text for row, own in gaps if (text := note([own]))})
        return bytes(package)

    segments = [gap.segment for job in jobs for gap in job.gaps]
    return Document(name, segments, write, columns.languages_of(column, into))


def _rows(sheet: Any, count: int) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a wrong size
    return islice(sheet.iter_rows(), count)


def _first_rows(sheet: Any) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in _rows(sheet, columns.HEADER_WITHIN_ROWS)]


def _job(package: Package, sheet: Any, header: columns.Header) -> _Job:
    worksheet = Worksheet(package, sheet._worksheet_path)
    target, width, gaps = header.target, 0, []
    for number, row in enumerate(_rows(sheet, _LAST_ROW), 1):
        if number <= header.row:
            continue
        width = max([width, *(cell.column for cell in row[width:] if cell.value is not None)])
        # Numbers, dates and formulas are not translated.
        has_text = header.source < len(row) and row[header.source].data_type == "s"
        is_filled = target is not None and target < len(row) and _text(row[target]).strip()
        if number > header.row + 1 and has_text and not is_filled:
            gaps.append(_Gap(number, Segment([_text(row[header.source])])))
    if target is None:
        return _Job(worksheet, header.row + 1, header.source + 1, width + 1, gaps)
    hidden = worksheet.merged_away(target + 1)
    visible = [gap for gap in gaps if gap.row not in hidden]
    return _Job(worksheet, None, header.source + 1, target + 1, visible)


def _text(cell: Any) -> str:
    """Excel spells the carriage return before a line feed as _x000D_."""
    return "" if cell.value is None else str(cell.value).replace("_x000D_", "")
