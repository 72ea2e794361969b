"""A file's bytes as text, and back in the same encoding."""

import codecs
from typing import NamedTuple

from tfpivot.documents.limits import MAX_LINES, MAX_TAGS
from tfpivot.errors import UserError

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Encoding(NamedTuple):
    name: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        """Only XML and HTML declare encodings that lack characters, and both have references."""
        return self.mark + text.encode(self.name, "xmlcharrefreplace")


def decode(name: str, content: bytes, declared: str | None = None) -> tuple[str, Encoding]:
    """UTF-8, unless the file declares otherwise or starts with a byte-order mark."""
    mark = next((mark for mark in _MARKS if content.startswith(mark)), b"")
    encoding = Encoding(_MARKS.get(mark) or declared or "utf-8", mark)
    try:
        text = content.removeprefix(mark).decode(encoding.name)
    except LookupError:
        raise UserError(f"{name}: the encoding {declared} is unknown. Save it as UTF-8.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"{name}, line {line}: this is not {encoding.name} text. Save the file as UTF-8."
        ) from None
    if "\0" in text:
        raise UserError(f"{name}: this is not {encoding.name} text: it has NULs. Save it as UTF-8.")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES or text.count("<") > MAX_TAGS:
        raise UserError(f"{name}: it has over {MAX_LINES:,} lines or {MAX_TAGS:,} tags. Split it.")
    return text, encoding
