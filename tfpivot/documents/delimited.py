"""A column of a CSV or TSV file. Every other cell keeps its spelling, quotes and all."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.documents import columns
from tfpivot.documents.document import Document, Segment, text_of
from tfpivot.documents.encoding import decode
from tfpivot.documents.limits import MAX_BYTES
from tfpivot.documents.wrapping import lines_of
from tfpivot.errors import UserError

_DELIMITERS = ("\t", ",", ";", "|")
_FORMULA_STARTS = ("=", "+", "-", "@")


class _Dialect(NamedTuple):
    delimiter: str
    has_quotes: bool = True

    def spell(self, text: str, in_quotes: bool = False) -> str:
        if text.lstrip().startswith(_FORMULA_STARTS):
            text = f"'{text}"  # spreadsheets take it for text
        if not self.has_quotes:
            return text.replace(self.delimiter, " ").replace("\n", " ")
        # In TSV, only a quote at a cell's start is special.
        has_quote = text.startswith('"') if self.delimiter == "\t" else '"' in text
        if in_quotes or has_quote or any(sign in text for sign in (self.delimiter, "\r", "\n")):
            return '"' + text.replace('"', '""') + '"'
        return text


class _Record(NamedTuple):
    cells: list[str]
    written: list[str]  # the same cells as the file spells them
    line_end: str

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def put(self, place: int, written: str) -> None:
        self.written.extend([""] * (place + 1 - len(self.written)))
        self.written[place] = written


def read(name: str, content: bytes, column: str | None, into: str | None) -> Document:
    text, encoding = decode(name, content)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = lines_of(text)
    usual = "\t" if name.lower().endswith(".tsv") else ","
    samples = {delimiter: _sample(lines, delimiter) for delimiter in (usual, *_DELIMITERS)}
    # For naming the columns in an error: the delimiter that gives most rows of several cells.
    ranked = sorted(samples, key=lambda key: -sum(1 for row in samples[key] if len(row) > 1))
    column, into = columns.checked_names(name, samples[ranked[0]], column, into)
    headers = {key: columns.find_header(name, samples[key], column, into) for key in samples}
    delimiter = _delimiter(samples, headers, usual)
    if delimiter is None or (header := headers[delimiter]) is None:
        raise columns.no_such_column(name, samples[ranked[0]], column)
    dialect, records = _read_records(name, lines, delimiter)
    rows = [record for record in records[header.row + 1 :] if record.cells]
    target = header.target
    width = max(len(record.cells) for record in records[header.row :])
    if width * len(rows) > MAX_BYTES:  # short rows are padded
        raise UserError(f"{name}: the table has over {MAX_BYTES:,} cells. Split it.")
    if target is None:
        target = width
        is_quoted = records[header.row].written[header.source].startswith('"')
        records[header.row].put(target, dialect.spell(into, is_quoted))
        for record in rows:
            record.put(target, "")
    empty = [
        (record, Segment([record.cell(header.source)]))
        for record in rows
        if record.cell(header.source).strip() and not record.cell(target).strip()
    ]

    def write(direction: Direction) -> bytes:
        for record, segment in empty:
            if pieces := segment.filling():
                is_quoted = record.written[header.source].lstrip(" ").startswith('"')
                record.put(target, dialect.spell(text_of(pieces), is_quoted))
        return encoding.encode("".join(delimiter.join(r.written) + r.line_end for r in records))

    segments = [segment for _, segment in empty]
    return Document(name, segments, write, columns.languages_of(column, into))


def _sample(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return list(islice(reader, columns.HEADER_WITHIN_ROWS))


def _delimiter(
    samples: dict[str, list[list[str]]], headers: dict[str, columns.Header | None], usual: str
) -> str | None:
    widths = {key: len(samples[key][header.row]) for key, header in headers.items() if header}
    return max(widths, key=lambda key: (widths[key], key == usual), default=None)


def _read_records(name: str, lines: list[str], delimiter: str) -> tuple[_Dialect, list[_Record]]:
    dialect = _Dialect(delimiter)
    try:
        return dialect, list(_records(name, lines, dialect))
    except UserError:
        if delimiter != "\t":
            raise
    dialect = _Dialect(delimiter, has_quotes=False)  # TSV that no spreadsheet wrote
    return dialect, list(_records(name, lines, dialect))


def _records(name: str, lines: list[str], dialect: _Dialect) -> Iterator[_Record]:
    quote = '"' if dialect.has_quotes else None
    reader = csv.reader(
        lines, delimiter=dialect.delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for cells in reader:
            record = "".join(lines[line : reader.line_num])
            line = reader.line_num
            written = list(_as_written(cells, record, dialect))
            yield _Record(cells, written, record[len(dialect.delimiter.join(written)) :])
    except csv.Error as error:
        raise UserError(
            f"{name}, line {line + 1}: not valid CSV ({error}). Put a cell that holds a quote in "
            'quotes and double its own, as in "a ""b"" c".'
        ) from None


def _as_written(cells: list[str], record: str, dialect: _Dialect) -> Iterator[str]:
    """The csv module gives the cells, from which their lengths in the file follow."""
    start = 0
    for cell in cells:
        end = start
        while record.startswith(" ", end):
            end += 1
        if dialect.has_quotes and record.startswith('"', end):
            end += len('""') + cell.count('"')
        end += len(cell)
        yield record[start:end]
        start = end + 1
