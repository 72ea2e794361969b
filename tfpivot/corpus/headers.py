"""Which columns a table's header, or a JSON object's keys, point to."""

import re
from collections.abc import Sequence
from pathlib import Path

from tfpivot.config.data import CaptionSource, ParallelSource
from tfpivot.corpus.languages import (
    is_a_language,
    matches,
    names_of,
    same_code,
    which_of,
    widely_called,
)
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise

_SOURCE = {"source", "src", "original", "input", "msgid"}
_TARGET = {"target", "tgt", "trg", "translation", "translated", "output", "reference", "msgstr"}
_CAPTION = {"caption", "captions", "description", "comment", "text", "sentence", "sentences"}
_FILLER = {"text", "sentence", "segment", "string", "phrase", "word", "term", "language", "lang"}
_PICTURE = {"image", "img", "picture", "photo", "file", "filename", "filepath", "path"}
_LANGUAGE_COLUMN = {"language", "lang", "locale"}
_LONGEST_NAME = 60
_CODE = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?")

Columns = tuple[int, int]


def words(cell: str) -> list[str]:
    """`Source Text (en_US)` as source, text, en, us. A sentence keeps its full stop."""
    if len(cell) > _LONGEST_NAME:
        return []
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|\.(?=\w)|[-_()\[\]:\"/*#]", " ", normalise(cell))
    return spaced.casefold().split()


def named_columns(
    path: Path, source: ParallelSource | CaptionSource, header: Sequence[str]
) -> Columns | None:
    """The two columns to read, if `header` names them."""
    if source.columns and any(isinstance(column, str) for column in source.columns):
        return _as_configured(source.columns, header)
    if isinstance(source, ParallelSource):
        return _pair_columns(path, source, header)
    return _caption_columns(path, source.language, header)


def language_column(header: Sequence[str]) -> int | None:
    """The column that says which language each row is in."""
    return next((i for i, cell in enumerate(header) if _label(cell) in _LANGUAGE_COLUMN), None)


def is_in_language(cell: str, language: str) -> bool:
    return not cell.strip() or _fit(_label(cell), language, (language,)) > 0


def holds_codes(cells: Sequence[str], language: str) -> bool:
    """Whether a column says which language each row is in."""
    codes = [label for label in map(_label, cells) if _CODE.fullmatch(label)]
    known = [code for code in codes if matches(code, language) or names_of(code, ())]
    return 2 * len(known) > len(cells)


def text_column(
    path: Path, language: str, column: int | str | None, header: Sequence[str]
) -> int | None:
    """In a table of one language, the column to read, if `header` is a header."""
    if isinstance(column, str):
        found = _as_configured((column, column), header)
        return found and found[0]
    if any(cell.strip().isdecimal() for cell in header):
        return None
    texts = [i for i, cell in enumerate(header) if {*words(cell)} & _CAPTION and _is_label(cell)]
    named = _column_of(path, language, (language,), header)
    if named is not None and (texts or not _CODE.fullmatch(header[named])):
        texts = [named]
    if len(texts) != 1:
        return None
    return column - 1 if column and column <= len(header) else texts[0]


def _is_label(cell: str) -> bool:
    return {*words(cell)} <= _CAPTION | _FILLER | _SOURCE


def half_named_order(
    where: str, source: ParallelSource, cells: tuple[str, str]
) -> tuple[int, int] | None:
    """The order of two columns whose top row names one of the languages; None if it is text."""
    languages, labels = source.languages, [_label(cell) for cell in cells]
    named = [
        [side for side in (0, 1) if _fit(label, languages[side], languages)] for label in labels
    ]
    if source.header is False or bool(named[0]) == bool(named[1]):
        return None
    column = 0 if named[0] else 1
    side = named[column][0]
    order = (0, 1) if side == column else (1, 0)
    meant = widely_called(labels[1 - column].replace("-", " "))
    if any(matches(code, languages[side]) for code in meant):  # `English, Anglais` is a translation
        return None
    if source.header or any(matches(code, languages[1 - side]) for code in meant):
        return order
    if side == column and not meant:  # read as a pair or as a header, the order is the same
        return None
    raise UserError(
        f"{where}: {cells[column]!r} names {languages[side]}, but {cells[1 - column]!r} is not "
        f"known as a name of {languages[1 - side]}. If it is one, set `header: true`; if this row "
        "is text, set `header: false`."
    )


def other_language(languages: tuple[str, str], header: Sequence[str]) -> str | None:
    """For a header of languages that lacks one of the two, a language that it has instead."""
    labels = [_label(cell) for cell in header if cell.strip()]
    ours = [label for label in labels if any(_fit(label, one, languages) for one in languages)]
    others = [label for label in labels if label not in ours and is_a_language(label)]
    if not ours:  # `id, source, notes` names no language; beside ours, `id` is simply not the other
        others = [label for label in others if label != "id"]
    return others[-1] if others and len(ours) + len(others) >= 2 else None


def codes_another_pair(languages: tuple[str, str], keys: Sequence[str]) -> bool:
    """Whether a record starts with two language codes, and lacks one of these languages."""
    codes = [key for key in keys[:2] if _CODE.fullmatch(key) and key not in _SOURCE | _TARGET]
    return len(codes) == 2 and not all(
        any(_fit(_label(key), language, languages) for key in keys) for language in languages
    )


def _as_configured(columns: tuple[int | str, int | str], header: Sequence[str]) -> Columns | None:
    names = [normalise(cell).casefold() for cell in header]
    try:
        first, second = (
            column - 1 if isinstance(column, int) else names.index(normalise(column).casefold())
            for column in columns
        )
    except ValueError:
        return None
    return first, second


def _pair_columns(path: Path, source: ParallelSource, header: Sequence[str]) -> Columns | None:
    languages = source.languages
    first, second = (_column_of(path, language, languages, header) for language in languages)
    roles = [{*words(cell)} - _FILLER for cell in header]
    sources = [i for i, role in enumerate(roles) if role and role <= _SOURCE]
    targets = [i for i, role in enumerate(roles) if role and role <= _TARGET]
    if first is None and second is None:
        return (sources[0], targets[0]) if len(sources) == len(targets) == 1 else None
    rest = set(sources + targets)  # as in `English, Translation`
    if source.header and len(header) == 2:
        rest = {0, 1} - {first, second}
    if len(rest) == 1:
        (unnamed,) = rest
        first, second = unnamed if first is None else first, unnamed if second is None else second
    return None if first is None or second is None or first == second else (first, second)


def _caption_columns(path: Path, language: str, header: Sequence[str]) -> Columns | None:
    cells = [{*words(cell)} for cell in header]
    named = [i for i, cell in enumerate(cells) if cell & _PICTURE and cell <= _PICTURE | {"name"}]
    numbered = [i for i, cell in enumerate(cells) if cell and cell <= _PICTURE | {"id", "name"}]
    if not numbered:
        return None
    caption = _column_of(path, language, (language,), header)
    if caption is None:
        candidates = [i for i, cell in enumerate(cells) if cell and cell <= _CAPTION | _PICTURE]
        candidates = [i for i in candidates if cells[i] & _CAPTION]
        captions = [i for i in candidates if cells[i] & {"caption", "captions"}] or candidates
        if not captions:
            return None
        caption = _only(path, captions, header, "the captions")
    pictures = named or [i for i in numbered if cells[i] & _PICTURE] or numbered
    files = [i for i in pictures if cells[i] & {"file", "filename"}]
    return _only(path, files or pictures, header, "the pictures' names"), caption


def _column_of(
    path: Path, language: str, languages: tuple[str, ...], header: Sequence[str]
) -> int | None:
    fits = [_fit(_label(cell), language, languages) for cell in header]
    if len(header) > 2:  # among several columns, `id` is not Indonesian and `No` is not Norwegian
        fits = [
            fit / 10 if i == 0 and _label(header[0]) in ("id", "no") else fit
            for i, fit in enumerate(fits)
        ]
    best = [i for i, fit in enumerate(fits) if fit and fit == max(fits)]
    if len(best) == len(header) == 2:  # `German, Deutsch` is a translation
        return None
    return _only(path, best, header, f"the {language} text") if best else None


def _only(path: Path, columns: list[int], header: Sequence[str], what: str) -> int:
    if len(columns) > 1:
        names = " or ".join(repr(header[column]) for column in columns)
        raise UserError(f"{path}: {what} could be in {names}. Name the two to read in `columns:`.")
    return columns[0]


def _label(cell: str) -> str:
    """`Source text (en_US)` as `en-us`."""
    every = words(cell)
    telling = [word for word in every if word not in _SOURCE | _TARGET | _CAPTION | _FILLER]
    label = "-".join(telling or every)
    return label if _CODE.fullmatch(label) or "(" not in cell else _outside_brackets(cell)


def _outside_brackets(cell: str) -> str:
    """`English (United States)` as `english`, but `Portuguese (pt-BR)` as `pt-br`."""
    name, _, rest = cell.replace("(", "\n", 1).replace("(", " ").partition("\n")
    inside = _label(rest)
    return inside if "-" in inside and _CODE.fullmatch(inside) else _label(name) or inside


def _fit(label: str, language: str, languages: tuple[str, ...]) -> float:
    """2 for the very code, 1 for a variant of it or the language's name, or else 0."""
    if same_code(label, language):
        return 2
    if _CODE.fullmatch(label) and matches(label, language):
        return which_of(languages, label) == languages.index(language)
    return label.replace("-", " ") in names_of(language, languages)
