"""gettext's PO and POT files."""

import gettext
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural
from translate.storage.pypo import pofile

from tfpivot.corpus.contents import Direction
from tfpivot.documents.document import Document, Languages, Piece, Segment, note, text_of
from tfpivot.documents.encoding import decode
from tfpivot.documents.languages import language_tag
from tfpivot.documents.placeholders import PLACEHOLDER, placeholders
from tfpivot.errors import UserError

Unit = Any

_CHARSET = re.compile(r"(Content-Type:[^\n]*charset= *)(?!CHARSET)([-\w]+)")
_HEADER_BYTES = 2**16
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_ENGLISH_FORMS = "nplurals=2; plural=(n != 1);"
_COUNTS_TRIED = range(1001)  # as in msgfmt --check


def read(name: str, content: bytes) -> Document:
    # translate-toolkit reads only UTF-8 reliably, so the file is converted there and back.
    declared = _CHARSET.search(content[:_HEADER_BYTES].decode("latin-1"))
    text, encoding = decode(name, content, declared[2] if declared else None)
    try:
        store = pofile.parsestring(_declaring("UTF-8", text).encode())
    except (ValueError, LookupError) as error:
        raise UserError(
            f"{name}: not a valid PO file ({str(error)[:200]}). `msgfmt --check` finds the fault."
        ) from None
    empty = [(unit, _segments(unit)) for unit in store.units if _needs_translation(unit)]
    header = store.parseheader()
    # gettext's own templates say `Language: LANGUAGE` or nothing.
    target = header.get("Language", "").removeprefix("LANGUAGE")

    def write(direction: Direction) -> bytes:
        locale = language_tag(direction[1]).replace("-", "_")
        missing = {} if target else {"Language": locale}
        rule = _plural_rule(header.get("Plural-Forms", ""))
        if rule is None:
            missing["Plural_Forms"] = _usual_plural_forms(locale)
            rule = _plural_rule(missing["Plural_Forms"])
        assert rule is not None
        if "charset=" not in header.get("Content-Type", "").replace("charset=CHARSET", ""):
            missing["Content_Type"] = "text/plain; charset=UTF-8"
        if store.header() is None or missing.keys() - {"Plural_Forms"} or _has_plurals(empty):
            _complete_header(store, missing)
        for unit, segments in empty:
            _fill(unit, segments, rule)
        try:  # without a byte-order mark, which gettext refuses
            charset = declared[2] if declared and not encoding.mark else "UTF-8"
            return _declaring(charset, bytes(store).decode()).encode(charset)
        except UnicodeEncodeError:  # the declared charset lacks letters of the translations
            return bytes(store)

    segments = [segment for _, own in empty for segment in own]
    languages = Languages(header.get("X-Source-Language", ""), target)
    return Document(name, segments, write, [languages])


def _declaring(charset: str, text: str) -> str:
    return _CHARSET.sub(rf"\g<1>{charset}", text, count=1)


def _strings(message: Any) -> list[str]:
    return [str(text) for text in getattr(message, "strings", [message])]


def _needs_translation(unit: Unit) -> bool:
    return bool(unit.source) and not unit.isobsolete() and not all(_strings(unit.target))


def _has_plurals(units: list[tuple[Unit, list[Segment]]]) -> bool:
    return any(unit.hasplural() for unit, _ in units)


def _segments(unit: Unit) -> list[Segment]:
    is_format = re.search(r"[ ,](?!no-)[\w-]+-format", "".join(unit.typecomments))
    return [
        Segment([text], partial(_adds_no_directive, text) if is_format else None)
        for text in _strings(unit.source)
    ]


def _adds_no_directive(source: str, translation: Sequence[Piece]) -> bool:
    """In a format string, a stray percent sign or brace is an error."""
    before, after = (PLACEHOLDER.sub("", text) for text in (source, text_of(translation)))
    return all(before.count(sign) == after.count(sign) for sign in "%{}")


def _plural_rule(plural_forms: str) -> list[list[int]] | None:
    """For each plural form, the counts that it serves. None for a header left unfilled."""
    if (match := _PLURAL_FORMS.search(plural_forms)) is None:
        return None
    served: list[list[int]] = [[] for _ in range(int(match[1]))]
    try:
        form_for: Callable[[int], int] = gettext.c2py(match[2])
        for count in _COUNTS_TRIED:
            served[form_for(count)].append(count)
    except (ValueError, ArithmeticError, IndexError):
        return None
    return served


def _usual_plural_forms(locale: str) -> str:
    try:
        return get_plural(locale).plural_forms
    except (UnknownLocaleError, ValueError):
        return _ENGLISH_FORMS


def _complete_header(store: Any, missing: dict[str, str]) -> None:
    if store.header() is None:
        store.updateheader(add=True)  # makes one, with fields to be filled in
    if missing:
        store.updateheader(add=True, **missing)


def _fill(unit: Unit, segments: list[Segment], rule: list[list[int]]) -> None:
    if any(segment.refusal for segment in segments):
        for segment in segments:  # half a message would count as drafted, and not be written
            segment.target = None
        return
    drafts = [text_of(segment.filling() or ()) for segment in segments]
    if unit.hasplural():
        present = dict(enumerate(_strings(unit.target)))
        singular, plural = drafts
        unit.target = [
            present.get(form) or (singular if _takes_singular(counts, *drafts) else plural)
            for form, counts in enumerate(rule)
        ]
    else:
        unit.target = drafts[0]
    unit.markfuzzy()
    unit.addnote(note(segments), origin="translator")


def _takes_singular(counts: list[int], singular: str, plural: str) -> bool:
    """The form for 1 may serve 21 too, or every count, and must then show the number."""
    if 1 not in counts or 2 in counts:
        return False
    return counts == [1] or placeholders(singular) == placeholders(plural)
