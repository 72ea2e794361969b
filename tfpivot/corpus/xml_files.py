"""TMX and XLIFF, streamed through lxml.

translate-toolkit's stores hold the whole tree in memory, keep the code inside inline markup as
text, and call every XLIFF unit fuzzy that is not marked `approved`.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.languages import is_reversed, same_code, which_of, wrong_languages
from tfpivot.corpus.lines import open_bytes
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.errors import UserError

Element = Any

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODE = {"bpt", "ept", "it", "ph", "ut"}  # what these hold is markup, not text
_BREAKS = ("lb", "xlf:lb", "x-br", "x-tab")


def elements(path: Path, encoding: str | None, *names: str) -> Iterator[Element]:
    """The named elements, each freed after use. No DTD, entity or other file is ever loaded."""
    with open_bytes(path) as file:
        try:
            for _, element in etree.iterparse(
                file,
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
        except (etree.XMLSyntaxError, LookupError) as error:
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
        elif _name(child) not in _NATIVE_CODE:
            pieces.append(text_of(path, child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _is_break(code: Element) -> bool:
    kinds = (code.get("ctype"), code.get("type"), code.get("subType"))
    native = (code.text or "") if _name(code) in _NATIVE_CODE else ""
    return any(kind in _BREAKS for kind in kinds) or native.lower().startswith("<br")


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


def xliff_rows(path: Path, source: ParallelSource) -> Rows:
    declared: dict[tuple[str, str], bool | None] = {}
    for unit in elements(path, source.encoding, "trans-unit", "unit"):
        codes = (
            _inherited(unit, "source-language") or _inherited(unit, "srcLang"),
            _inherited(unit, "target-language") or _inherited(unit, "trgLang"),
        )
        if codes not in declared:
            declared[codes] = is_reversed(source.languages, *codes)
        for segment in unit.findall("{*}segment") or [unit]:
            target = segment.find("{*}target")
            if declared[codes] is None:
                yield Skipped(segment.sourceline, "in another language")
            elif reason := _unfinished(segment, target):
                yield Skipped(segment.sourceline, reason)
            else:
                texts = text_of(path, segment.find("{*}source")), text_of(path, target)
                yield Row(segment.sourceline, texts[::-1] if declared[codes] else texts)
    if all(order is None for order in declared.values()):
        raise wrong_languages(
            path, source.languages, [code for codes in declared for code in codes]
        )


def _inherited(element: Element, attribute: str) -> str:
    values = (holder.get(attribute) for holder in (element, *element.iterancestors()))
    return next(filter(None, values), "")


def _unfinished(segment: Element, target: Element | None) -> str | None:
    if _inherited(segment, "translate") == "no":
        return "not to be translated"
    if target is None:
        return "untranslated"
    state = target.get("state") or segment.get("state") or ""
    if state in ("new", "needs-translation"):
        return "untranslated"
    if state.startswith("needs-") or state == "initial":
        return "needs review"
    suggested = target.get("state-qualifier") in ("fuzzy-match", "mt-suggestion", "tm-suggestion")
    if not state and (suggested or segment.get("approved") == "no"):
        return "fuzzy"
    return None
