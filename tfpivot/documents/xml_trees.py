"""XML files, edited in place. No DTD, entity or other file is ever loaded."""

import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from lxml import etree

from tfpivot.documents.document import Code, Piece
from tfpivot.documents.encoding import decode
from tfpivot.errors import UserError

Element = Any

XML = "{http://www.w3.org/XML/1998/namespace}"

_DECLARATION = re.compile(r"\s*(?:<\?xml\s[^>]*\?>\s*)?")
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([-\w.]+)""")


class XmlFile:
    """Is written with the declaration, encoding and line ends that it was read with."""

    def __init__(self, name: str, content: bytes) -> None:
        declared = _ENCODING.match(content)
        text, self._encoding = decode(name, content, declared[1].decode() if declared else None)
        self._head = match[0] if (match := _DECLARATION.match(text)) else ""
        self._foot = text.removeprefix(text.rstrip())
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        parser = etree.XMLParser(
            resolve_entities=False, load_dtd=False, no_network=True, strip_cdata=False
        )
        # Blank lines stand in for the declaration, so that errors have their right line.
        body = "\n" * self._head.count("\n") + text.removeprefix(self._head)
        try:
            self.root = etree.fromstring(body.encode(), parser)
        except etree.XMLSyntaxError as error:
            raise UserError(
                f"{name}, line {error.lineno}: not readable as XML ({error.msg}). Save or export "
                "the file again."
            ) from None

    def __bytes__(self) -> bytes:
        body = etree.tostring(self.root.getroottree(), encoding="unicode")
        return self._encoding.encode(self._head + body.replace("\n", self._line_end) + self._foot)


def local_name(element: Element) -> str:
    """Empty for a comment, an entity or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def copy_of(element: Element) -> Element:
    copy = deepcopy(element)
    copy.tail = None
    return copy


def build(parent: Element, pieces: Iterable[Piece], add: Callable[[Element, Piece], None]) -> None:
    """Fills `parent`. A pair of codes whose `native` is an element gives an element like it."""
    opened = [parent]
    for piece in pieces:
        if isinstance(piece, Code) and piece.opens and etree.iselement(piece.native):
            opened.append(etree.SubElement(opened[-1], piece.native.tag, piece.native.attrib))
        elif isinstance(piece, Code) and piece.closes and etree.iselement(piece.native):
            opened.pop()
        else:
            add(opened[-1], piece)
