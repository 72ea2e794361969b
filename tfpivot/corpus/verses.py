"""Bibles with a verse a line, where `<range>` says that a verse is part of the one before."""

from tfpivot.corpus.rows import Doubt, Row, Rows, Skipped

RANGE = "<range>"


def joined_ranges(rows: Rows) -> Rows:
    before: Row | Skipped | Doubt | None = None
    for row in rows:
        if isinstance(row, Row) and RANGE in map(str.strip, row.cells):
            if isinstance(before, Row):
                before = _joined(before, row)
                continue
            row = Skipped(row.line, "untranslated")
        if before:
            yield before
        before = row
    if before:
        yield before


def _joined(before: Row, row: Row) -> Row | Skipped:
    if not all(map(str.strip, before.cells + row.cells)):
        return Skipped(before.line, "untranslated")
    sides = zip(before.cells, row.cells, strict=True)
    return Row(before.line, tuple(a if b.strip() == RANGE else f"{a} {b}" for a, b in sides))
