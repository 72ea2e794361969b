"""Text in one language: bare lines, or the column of text in a table such as Tatoeba's."""

from collections.abc import Iterator
from itertools import chain, islice
from statistics import mean, mode

from tfpivot.config.data import TextSource
from tfpivot.corpus import headers
from tfpivot.corpus.languages import same_code
from tfpivot.corpus.layout import SAMPLE_ROWS, Record
from tfpivot.corpus.lines import Lines, extension, read_lines
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.corpus.tables import csv_records, tsv_records
from tfpivot.corpus.verses import RANGE
from tfpivot.errors import UserError

UNEVEN_SHARE = 0.1
MOST_TITLE_ROWS = 3
LONGER_THAN_LABELS = 2.5  # the text, beside references, names and dates


def plain_rows(source: TextSource) -> Rows:
    path = source.path

    def lines() -> Lines:
        return read_lines(path, source.encoding)

    if _is_table((number, line.split("\t")) for number, line in lines()):
        return _column_rows(source, tsv_records(path, lines), "\t")
    if extension(path) in (".csv", ".tsv"):
        for delimiter in ",;":
            tight = ((number, _without_prose_marks(line, delimiter)) for number, line in lines())
            if _is_table(csv_records(path, tight, delimiter, strict=False)):
                return _column_rows(source, csv_records(path, lines(), delimiter), delimiter)
        return _column_rows(source, tsv_records(path, lines), "\t")  # one column, maybe quoted
    if source.column not in (None, 1):
        raise UserError(f"{path}: this is no table with even rows. Remove `column:`.")
    return (Row(number, ("" if line == RANGE else line,)) for number, line in lines())


def _without_prose_marks(line: str, delimiter: str) -> str:
    """A comma that a space follows is part of a sentence, unless the row starts with a number."""
    is_numbered = line.partition(delimiter)[0].isdecimal()
    return line if is_numbered else line.replace(f"{delimiter} ", " ")


def _filled(records: Iterator[Record]) -> Iterator[Record]:
    return (record for record in records if "".join(record[1]).strip())


def _is_table(records: Iterator[Record]) -> bool:
    """Whether nearly all rows have the same two cells or more. Indented lines are no table."""
    rows = [cells for _, cells in islice(_filled(records), SAMPLE_ROWS)]
    widths = [len(cells) for cells in rows if sum(bool(cell.strip()) for cell in cells) > 1]
    even = widths.count(mode(widths)) if widths else 0
    uneven = len(rows) - even
    return even > uneven and uneven <= max(MOST_TITLE_ROWS, UNEVEN_SHARE * len(rows))


def _column_rows(source: TextSource, records: Iterator[Record], delimiter: str) -> Rows:
    filled = _filled(records)
    if not (start := list(islice(filled, SAMPLE_ROWS))):
        return
    width = mode(len(cells) for _, cells in start)
    sample = [record for record in start if len(record[1]) == width]
    (top_line, top), body = sample[0], [cells for _, cells in sample[1:] or sample]
    columns = list(zip(*body, strict=True))
    coded = (n for n, cells in enumerate(columns) if headers.holds_codes(cells, source.language))
    codes = next(coded, None)
    named = headers.text_column(source.path, source.language, source.column, top)
    if named is None and codes is None and not source.column:
        named = next((n for n, cell in enumerate(top) if same_code(cell, source.language)), None)
    column = _text_column(source, columns, codes, top) if named is None else named
    for line, cells in chain(start, filled):
        if line < top_line and len(cells) < width:
            yield Skipped(line, "above the table")
        elif named is not None and cells == top:
            continue
        elif len(cells) <= max(column, codes or 0):
            yield Skipped(line, "with too few columns")
        elif codes not in (None, column) and not headers.is_in_language(
            cells[codes or 0], source.language
        ):
            yield Skipped(line, "in another language")
        else:
            end = None if column == width - 1 else column + 1  # the last cell may hold delimiters
            yield Row(line, (delimiter.join(cells[column:end]),))


def _text_column(
    source: TextSource, columns: list[tuple[str, ...]], codes: int | None, top: list[str]
) -> int:
    if isinstance(source.column, int) and source.column <= len(columns):
        return source.column - 1
    letters = {
        number: mean(sum(map(str.isalpha, cell)) for cell in cells)
        for number, cells in enumerate(columns)
        if number != codes or len(columns) == 1
    }
    most, *others = sorted(letters, key=letters.__getitem__, reverse=True)
    if (
        source.column
        or LONGER_THAN_LABELS * max((letters[n] for n in others), default=0) >= letters[most]
    ):
        raise UserError(
            f"{source.path}: cannot tell which column holds the {source.language} text among "
            f"{', '.join(repr(cell[:30]) for cell in top[:10])}. Give its name or number in "
            "`column:`. Translated pairs go in `parallel`."
        )
    return most
