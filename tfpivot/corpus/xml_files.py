"""XML, streamed through lxml, and TMX.

translate-toolkit's stores hold the whole tree in memory, keep the code inside inline markup as
text, and call every XLIFF unit fuzzy that is not marked `approved`.
"""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from lxml import etree

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.languages import same_code, which_of, wrong_languages
from tfpivot.corpus.lines import open_bytes
from tfpivot.corpus.rows import Row, Rows
from tfpivot.errors import UserError

Element = Any

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # what these hold is markup, not text
_BREAKS = ("lb", "xlf:lb", "x-br", "x-tab")
_CONTROL = re.compile(
    r"&#(?:x0*(1?[0-9a-fA-F])|0*([12]?[0-9]|3[01]));|[\x01-\x08\x0b\x0c\x1c-\x1f]"
)
# In Word, 0B and 0C are breaks, and 1E is a hyphen that does not break.
_CONTROL_TEXT = dict.fromkeys(b"\t\n\x0b\x0c\r", " ") | {0x1E: "-"}


class _WithoutControls:
    """A file less the control characters that XML forbids, and that CAT tools copy from Word."""

    def __init__(self, file: BinaryIO) -> None:
        start = file.read(2)
        file.seek(0)
        wide = {b"\xff\xfe": "le", b"<\0": "le", b"\xfe\xff": "be", b"\0<": "be"}.get(start)
        self._codec = f"utf-16-{wide}" if wide else "latin-1"  # only to find ASCII in the bytes
        self._text = io.TextIOWrapper(file, self._codec, newline="")

    def read(self, size: int) -> bytes:
        text = self._text.read(size)
        while "&" in text[-12:].rpartition(";")[2] and len(text) < size + 12:
            if not (rest := self._text.read(1)):
                break
            text += rest
        return _CONTROL.sub(self._replacement, text).encode(self._codec)

    @staticmethod
    def _replacement(found: re.Match[str]) -> str:
        code = int(found[1], 16) if found[1] else int(found[2]) if found[2] else ord(found[0])
        return _CONTROL_TEXT.get(code, "")


def elements(path: Path, encoding: str | None, *names: str) -> Iterator[Element]:
    """The named elements, each freed after use. No DTD, entity or other file is ever loaded."""
    with open_bytes(path) as file:
        try:
            for _, element in etree.iterparse(
                _WithoutControls(file),
                tag=[f"{{*}}{name}" for name in names],
                encoding=encoding and _iana_name(encoding),
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                remove_comments=True,
                remove_pis=True,
            ):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except (etree.XMLSyntaxError, LookupError, UnicodeError) as error:
            where = f"{path}, line {getattr(error, 'lineno', 1) or 1}"
            if "XML_PARSE_HUGE" in str(error):
                raise UserError(
                    f"{where}: a segment is over 10 MB or nested too deeply. Put one sentence in "
                    "each."
                ) from None
            raise UserError(
                f"{where}: not readable as XML "
                f"({getattr(error, 'msg', error)}). Export the file again or, if it is not in the "
                "encoding that it declares, set `encoding:`."
            ) from None


def _iana_name(encoding: str) -> str:
    """libxml2 does not know Python's spellings, such as `latin-1`."""
    name = codecs.lookup(encoding).name.removesuffix("-sig").replace("iso8859", "iso-8859")
    return re.sub("-([lb]e)$", r"\1", name)


def text_of(path: Path, element: Element | None) -> str:
    """An element's text without its inline markup."""
    if element is None:
        return ""
    pieces = [element.text or ""]
    for child in element:
        if child.tag is etree.Entity:
            raise UserError(
                f"{path}, line {element.sourceline}: the entity {child.text} is not expanded. "
                "Write its text in its place."
            )
        if _is_break(child):
            pieces.append(" ")
        elif _name(child) == "cp":  # XLIFF 2's escape for a control character
            pieces.append(" " if child.get("hex", "").lstrip("0").upper() in ("B", "C") else "")
        elif _name(child) not in _NATIVE_CODE and not _is_deleted(child):
            pieces.append(text_of(path, child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _is_break(code: Element) -> bool:
    kinds = (code.get("ctype"), code.get("type"), code.get("subType"))
    native = (code.text or "") if _name(code) in _NATIVE_CODE else ""
    is_html_break = _name(code) == "br" or native.lower().startswith("<br")
    return is_html_break or any(kind in _BREAKS for kind in kinds)


def _is_deleted(mark: Element) -> bool:
    """A tracked deletion of Trados or memoQ."""
    return mark.get("mtype") == "x-sdl-deleted" or mark.get("{MQXliff}tctype") == "del"


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def language_of(element: Element) -> str:
    return (element.get(_XML_LANG) or element.get("lang") or "").lower()


def tmx_rows(path: Path, source: ParallelSource) -> Rows:
    seen: dict[str, int | None] = {}  # each code of the file, and which of our languages it is
    for unit in elements(path, source.encoding, "tu"):
        segments: dict[str, Element] = {}
        for variant in unit.iterfind("{*}tuv"):
            code = language_of(variant)
            if code not in seen:
                seen[code] = which_of(source.languages, code)
            segments.setdefault(code, variant.find("{*}seg"))
        texts = []
        for side, language in enumerate(source.languages):
            # Of en-US and en-GB, `en` takes the one that the file used first.
            codes = [code for code in seen if seen[code] == side and code in segments]
            exact = [code for code in codes if same_code(code, language)]
            texts.append(text_of(path, segments[(exact or codes)[0]]) if codes else "")
        yield Row(unit.sourceline, tuple(texts))
    if not {0, 1} <= set(seen.values()):
        raise wrong_languages(path, source.languages, list(seen))
