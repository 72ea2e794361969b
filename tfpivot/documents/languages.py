"""The languages that a document declares, against those of a model."""

from collections.abc import Sequence

from babel import Locale, UnknownLocaleError

from tfpivot.corpus.contents import Direction
from tfpivot.corpus.languages import matches, names_of
from tfpivot.documents.document import Document, Languages
from tfpivot.errors import UserError


def fitting_directions(document: Document, directions: Sequence[Direction]) -> list[Direction]:
    """Narrowed by each thing that the document says, unless none of them would be left."""
    fitting = list(directions)
    for exactly in (False, True):
        for declared in document.languages:
            fitting = [one for one in fitting if _fits(declared, one, exactly)] or fitting
    return fitting


def check_direction(document: Document, direction: Direction) -> None:
    for declared in document.languages:
        if declared.binding and not _fits(declared, direction, exactly=False):
            sides = (("from", declared.source), ("into", declared.target))
            wanted = " ".join(f"{word} {language}" for word, language in sides if language)
            raise UserError(
                f"{document.name}: the file asks for a translation {wanted}, not from "
                f"{direction[0]} into {direction[1]}. Choose another direction or model, or "
                "correct the file's languages."
            )


def _fits(declared: Languages, direction: Direction, exactly: bool) -> bool:
    """Unless `exactly`, a model for pt-PT will do for pt-BR."""
    return all(
        not name
        or matches(name.replace("@", "-"), code if exactly else code.partition("-")[0])
        or name.casefold() in names_of(code, direction)
        for name, code in zip((declared.source, declared.target), direction, strict=True)
    )


def language_tag(code: str) -> str:
    """`zh-hant-tw` as files spell it: `zh-Hant-TW`."""
    language, *subtags = code.split("-")
    cases = {2: str.upper, 4: str.title}
    return "-".join([language, *(cases.get(len(tag), str.lower)(tag) for tag in subtags)])


def is_right_to_left(code: str) -> bool | None:
    """None for a language that CLDR does not know."""
    try:
        return Locale.parse(code, sep="-").text_direction == "rtl"
    except (UnknownLocaleError, ValueError):
        return None
