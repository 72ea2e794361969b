"""Bibles with a verse a line, where `<range>` says that a verse is part of the one before."""

from tfpivot.corpus.rows import Row, Rows, Skipped

RANGE = "<range>"


def joined_ranges(rows: Rows) -> Rows:
    verses: list[Row] = []
    for row in rows:
        if isinstance(row, Row) and RANGE in map(str.strip, row.cells):
            verses.append(row)
            continue
        if verses:
            yield _joined(verses)
        if isinstance(row, Row):
            verses = [row]
        else:
            verses = []
            yield row
    if verses:
        yield _joined(verses)


def _joined(verses: list[Row]) -> Row | Skipped:
    if len(verses) == 1 and RANGE not in map(str.strip, verses[0].cells):
        return verses[0]
    sides = [
        [cell.strip() for cell in side] for side in zip(*(v.cells for v in verses), strict=True)
    ]
    if any(side[0] == RANGE or not all(side) for side in sides):
        return Skipped(verses[0].line, "untranslated")
    texts = (" ".join(cell for cell in side if cell != RANGE) for side in sides)
    return Row(verses[0].line, tuple(texts))
