"""A column of an Excel workbook, on every visible sheet that has it."""

import io
import warnings
from copy import copy
from typing import Any

import openpyxl
from openpyxl.cell.cell import MergedCell
from openpyxl.comments import Comment

from tfpivot.corpus.contents import Direction
from tfpivot.documents import columns
from tfpivot.documents.document import Document, Segment, note, text_of
from tfpivot.documents.xml_trees import ZIP_ERRORS, open_archive, unreadable

Cell = Any


def read(name: str, content: bytes, column: str | None, into: str | None) -> Document:
    book = _load(name, content)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    samples = [_first_rows(sheet) for sheet in sheets]
    fullest = max(samples, key=len, default=[])
    column, into = columns.checked_names(name, fullest, column, into)
    headers = [columns.find_header(name, sample, column, into) for sample in samples]
    if not any(headers):
        raise columns.no_such_column(name, fullest, column)
    empty = [
        gap
        for sheet, header in zip(sheets, headers, strict=True)
        if header
        for gap in _empty_targets(sheet, header, into)
    ]

    def write(direction: Direction) -> bytes:
        for cell, segment in empty:
            if pieces := segment.filling():
                _set_text(cell, text_of(pieces))
                if (flags := note([segment])) and cell.comment is None:
                    cell.comment = Comment(flags, "tfpivot")
        output = io.BytesIO()
        book.save(output)
        return output.getvalue()

    segments = [segment for _, segment in empty]
    return Document(name, segments, write, columns.languages_of(column, into))


def _load(name: str, content: bytes) -> Any:
    open_archive(name, content).close()
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles
            return openpyxl.load_workbook(io.BytesIO(content), rich_text=True)
    except (*ZIP_ERRORS, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise unreadable(name, error) from None


def _first_rows(sheet: Any) -> list[list[str]]:
    rows = sheet.iter_rows(max_row=min(sheet.max_row, columns.HEADER_WITHIN_ROWS), values_only=True)
    return [["" if value is None else str(value) for value in row] for row in rows]


def _empty_targets(sheet: Any, header: columns.Header, into: str) -> list[tuple[Cell, Segment]]:
    row, source = header.row + 1, header.source + 1
    target = sheet.max_column + 1 if header.target is None else header.target + 1
    if header.target is None:
        heading = sheet.cell(row, target)
        heading.font = copy(sheet.cell(row, source).font)
        _set_text(heading, into)
    found = []
    for (cell,) in sheet.iter_rows(min_row=row + 1, min_col=source, max_col=source):
        if cell.data_type == "s" and _text(cell).strip():  # not a number, a date or a formula
            gap = sheet.cell(cell.row, target)
            if not isinstance(gap, MergedCell) and not _text(gap).strip():
                # Excel's spelling of a carriage return, which comes before a line feed.
                found.append((gap, Segment([_text(cell).replace("_x000D_", "")])))
    return found


def _text(cell: Cell) -> str:
    return "" if cell.value is None else str(cell.value)


def _set_text(cell: Cell, text: str) -> None:
    cell.value = text
    if cell.data_type != "s" or text.startswith(("+", "-", "@")):
        cell.data_type = "s"  # openpyxl takes =1+1 for a formula, and #N/A for an error
        cell.quotePrefix = True  # and so would Excel, once the cell is edited
