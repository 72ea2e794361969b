"""Finding the two columns of a table, whatever file it came from, and reading them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tfpivot.config.data import CaptionSource, ParallelSource
from tfpivot.corpus import headers
from tfpivot.corpus.pictures import looks_like_picture
from tfpivot.corpus.rows import Doubt, Row, Rows, Skipped
from tfpivot.errors import UserError

SAMPLE_ROWS = 200
MOST_ROWS_ABOVE_HEADER = 3  # that have two cells or more; titles do not count

Record = tuple[int, list[str]]  # a line number and the cells
TwoColumnSource = ParallelSource | CaptionSource

_NOT_TEXT = re.compile(r"\s*([-\d.,]*\s*$|CC-BY .* Attribution:)")  # ids, scores, Tatoeba credits


@dataclass
class Layout:
    columns: headers.Columns
    width: int
    header: Record | None = None


class Table:
    """Records, of which the first are kept at hand to work out the layout."""

    def __init__(self, path: Path, source: TwoColumnSource, records: Iterator[Record]) -> None:
        self.path, self.source = path, source
        start: list[Record] = []
        self.filled_rows = 0
        self.sample: list[Record] = []  # the rows with two cells or more
        for record in records:
            start.append(record)
            filled = sum(bool(cell.strip()) for cell in record[1])
            self.filled_rows += filled > 0
            if filled > 1:
                self.sample.append(record)
            if len(self.sample) == SAMPLE_ROWS or len(start) == 50 * SAMPLE_ROWS:
                break
        self._records = chain(start, records)

    def named_layout(self) -> Layout | None:
        """The layout that a header spells out."""
        if self.source.header is False:
            return None
        for record in self.sample[: MOST_ROWS_ABOVE_HEADER + 1]:
            if columns := headers.named_columns(self.path, self.source, record[1]):
                return Layout(self._numbered_columns() or columns, len(record[1]), record)
        return None

    def rows(self, delimiter: str | None) -> Rows:
        """A stray `delimiter` in the text shifts a row's cells; a workbook has none."""
        if not self.filled_rows:
            return
        layout = self.named_layout() or self._unnamed_layout()
        first, second = layout.columns
        header_line, header = layout.header or (0, [])
        captions = self.source if isinstance(self.source, CaptionSource) else None
        language_column = headers.language_column(header) if captions else None
        if captions and not header and first > second and not self.source.columns:
            yield Doubt("the columns look swapped, so the second is read as the picture's name")
        if not captions and any(map(self._holds_numbers, layout.columns)):
            yield Doubt("one of the two columns holds only numbers; `columns:` names others")
        needed = max(first, second, language_column or 0) + 1
        for line, cells in self._records:
            if line <= header_line or cells == header:
                if line < header_line and "".join(cells).strip():
                    yield Skipped(line, "above the header")
                continue
            if len(cells) < needed:
                if captions and "".join(cells).strip():
                    yield Skipped(line, "without a caption")
                    continue
                cells = cells + [""] * (needed - len(cells))
            elif delimiter and len(cells) > layout.width and "".join(cells[layout.width :]).strip():
                if captions and delimiter == "\t" and second == layout.width - 1:
                    cells = [*cells[:second], " ".join(cells[second:])]
                elif not self.source.columns:
                    yield Skipped(line, "with too many columns")
                    continue
            if (
                captions
                and language_column is not None
                and not headers.is_in_language(cells[language_column], captions.language)
            ):
                yield Skipped(line, "in another language")
            else:
                yield Row(line, (cells[first], cells[second]))

    def _numbered_columns(self) -> headers.Columns | None:
        first, second = self.source.columns or (None, None)
        if isinstance(first, int) and isinstance(second, int):
            return first - 1, second - 1
        return None

    def _unnamed_layout(self) -> Layout:
        if not self.sample:
            raise UserError(
                f"{self.path}: no row has two columns. Separate them with a tab, or set "
                "`format: csv`. A file in one language goes in `paths` or `monolingual`."
            )
        line, top = self.sample[0]
        where = f"{self.path}, line {line}"
        shown = ", ".join(repr(cell[:30]) for cell in top[:10])
        header = self.sample[0] if self.source.header else None
        widths = Counter(len(cells) for _, cells in self.sample)
        width = min(widths, key=lambda width: (-widths[width], width))
        if columns := self._numbered_columns():
            if max(columns) >= max(widths):
                raise UserError(f"{where}: there are only {len(top)} columns. Correct `columns:`.")
            return Layout(columns, max(width, max(columns) + 1), header)
        if self.source.columns:
            raise UserError(
                f"{where}: no header has the columns {list(self.source.columns)}; this row has "
                f"{shown}. Correct `columns:`."
            )
        if (
            isinstance(self.source, ParallelSource)
            and self.source.header is not False
            and (other := headers.other_language(self.source.languages, top))
        ):
            raise UserError(
                f"{where}: the header has {other!r}, but `languages` is "
                f"[{', '.join(self.source.languages)}]. Correct that, or set `columns:`; if this "
                "row is text, set `header: false`."
            )
        found = self._text_columns(width)
        if len(found) != 2:
            raise UserError(
                f"{where}: cannot tell which two columns to read among {shown}. Give their names "
                "or numbers, as in `columns: [1, 2]`."
            )
        first, second = found
        if isinstance(self.source, CaptionSource):
            if self._holds_pictures(second) and not self._holds_pictures(first):
                first, second = second, first
        elif second < len(top) and (
            order := headers.half_named_order(where, self.source, (top[first], top[second]))
        ):
            return Layout((found[order[0]], found[order[1]]), width, self.sample[0])
        return Layout((first, second), width, header)

    def _body(self, column: int) -> list[str]:
        """A column's sampled cells, less the first, which may be a header in any words."""
        return [cells[column] for _, cells in self.sample[1:] or self.sample if column < len(cells)]

    def _text_columns(self, width: int) -> list[int]:
        if width == 2:
            return [0, 1]
        filled = [column for column in range(width) if "".join(self._body(column)).strip()]
        if len(filled) == 2:
            return filled
        return [column for column in filled if not all(map(_NOT_TEXT.match, self._body(column)))]

    def _holds_numbers(self, column: int) -> bool:
        cells = self._body(column)
        return len(cells) > 2 and all(cell.strip().isdecimal() for cell in cells)

    def _holds_pictures(self, column: int) -> bool:
        return all(map(looks_like_picture, self._body(column)))
