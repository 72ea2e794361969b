"""What tables share: finding the column to translate and the column to fill."""

from collections.abc import Sequence
from typing import NamedTuple

from tfpivot.corpus.languages import is_a_language
from tfpivot.documents.document import Languages
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise

HEADER_WITHIN_ROWS = 50  # a title and notes may stand above the header
_NAMES_SHOWN = 20

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    row: int
    source: int
    target: int | None  # None if the column is to be added


def find_header(name: str, rows: Rows, column: str, into: str) -> Header | None:
    """Of the first rows, the widest that names the columns."""
    found = []
    for number, row in enumerate(rows[:HEADER_WITHIN_ROWS]):
        labels = [_label(cell) for cell in row]
        if _label(column) in labels:
            found.append((_label(into) in labels, sum(map(bool, labels)) > 1, -number, labels))
    if not found:
        return None
    has_target, _, negated, labels = max(found)
    for wanted in (column, into):
        if labels.count(_label(wanted)) > 1:
            raise UserError(f"{name}: several columns are called {wanted!r}. Rename one.")
    target = labels.index(_label(into)) if has_target else None
    return Header(-negated, labels.index(_label(column)), target)


def checked_names(name: str, rows: Rows, column: str | None, into: str | None) -> tuple[str, str]:
    if not (column and _label(column) and into and _label(into)):
        raise UserError(
            f"{name}: name the column to translate (--column) and the one to fill (--into). "
            + _columns_of(rows)
        )
    if _label(column) == _label(into):
        raise UserError(f"{name}: the translations need a column of their own, not {into!r}.")
    return column, normalise(into)


def no_such_column(name: str, rows: Rows, column: str) -> UserError:
    return UserError(f"{name}: no column is called {column!r}. {_columns_of(rows)}")


def languages_of(column: str, into: str) -> list[Languages]:
    """`English` says what a column holds. `en` may, but `id` and `no` are codes too."""
    source, target = _label(column), _label(into)
    return [
        Languages(_if_certain(source), _if_certain(target)),
        Languages(source, "", binding=False),
        Languages("", target, binding=False),
    ]


def _if_certain(label: str) -> str:
    return label if len(label) > 3 and "-" not in label and is_a_language(label) else ""


def _label(cell: str) -> str:
    return normalise(cell).casefold()


def _columns_of(rows: Rows) -> str:
    filled = ([cell for cell in row if cell.strip()] for row in rows[:HEADER_WITHIN_ROWS])
    first_rows = [row for row in filled if row]
    header = next((row for row in first_rows if len(row) > 1), first_rows[0] if first_rows else [])
    names = ", ".join(repr(cell[:40]) for cell in header[:_NAMES_SHOWN])
    return f"The header seems to have: {names}." if names else "The table is empty."
