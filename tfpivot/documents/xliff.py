"""XLIFF 1.2 and 2, edited in place with lxml so that each tool's own additions stay."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lxml import etree

from tfpivot.corpus.contents import Direction
from tfpivot.documents.document import Code, Document, Languages, Piece, Role, Segment, note
from tfpivot.documents.languages import language_tag
from tfpivot.documents.wrapping import unwrapped
from tfpivot.documents.xml_trees import XML, Element, XmlFile, build, copy_of, local_name
from tfpivot.errors import UserError

_CONTAINERS = ("g", "pc", "mrk")
_OPENING, _CLOSING = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_KEPT_MARKS = ("protected", "x-sdl-deleted")
_LINE_BREAKS = ("lb", "xlf:lb", "x-br")
_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"


class _Gap(NamedTuple):
    """An empty target."""

    segment: Segment
    fill: Callable[[Sequence[Piece]], None]


def read(name: str, content: bytes) -> Document:
    file = XmlFile(name, content)
    if local_name(file.root) != "xliff":
        raise UserError(f"{name}: this is not XLIFF, which starts with <xliff>. Export it again.")
    is_2 = file.root.get("version", "").startswith("2")
    source, target = ("srcLang", "trgLang") if is_2 else ("source-language", "target-language")
    units, holders = [], []
    for holder in [file.root] if is_2 else file.root.iterfind("{*}file"):
        found = [
            (unit, gaps)
            for unit in holder.iter("{*}unit" if is_2 else "{*}trans-unit")
            if _inherited(unit, "translate") != "no"
            and (gaps := list(_gaps_2(unit) if is_2 else _gaps_1(unit)))
        ]
        units += found
        holders += [holder] if found else []

    def write(direction: Direction) -> bytes:
        for holder in holders:
            holder.set(target, holder.get(target) or language_tag(direction[1]))
        for unit, gaps in units:
            for gap in gaps:
                if pieces := gap.segment.filling():
                    gap.fill(pieces)
            if text := note(gap.segment for gap in gaps):
                (_note_2 if is_2 else _note_1)(unit, text)
        return bytes(file)

    languages = [Languages(holder.get(source, ""), holder.get(target, "")) for holder in holders]
    return Document(name, [gap.segment for _, gaps in units for gap in gaps], write, languages)


def _gaps_1(unit: Element) -> Iterator[_Gap]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    marks = _marks(unit.find("{*}seg-source"))
    if not marks or not (_is_empty(target) or _marks(target)):
        if not _is_empty(source) and _is_empty(target):
            yield _Gap(_segment(source), partial(_fill_unit_1, unit))
        return
    translated, records = _marks(target), {s.get("id"): s for s in unit.iter(f"{_TRADOS}seg")}
    for number, mark in marks.items():
        record = records.get(number)
        is_locked = record is not None and record.get("locked") == "true"
        if _is_empty(translated.get(number)) and not _is_empty(mark) and not is_locked:
            yield _Gap(_segment(mark), partial(_fill_mark_1, unit, translated, mark, record))


def _gaps_2(unit: Element) -> Iterator[_Gap]:
    for segment in unit.iterfind("{*}segment"):
        source = segment.find("{*}source")
        if not _is_empty(source) and _is_empty(segment.find("{*}target")):
            yield _Gap(_segment(source), partial(_fill_segment_2, segment))


def _fill_unit_1(unit: Element, pieces: Sequence[Piece]) -> None:
    _set_content(_target_of(unit), pieces)
    _ask_for_review_1(unit)


def _fill_mark_1(
    unit: Element,
    translated: dict[str, Element],
    mark: Element,
    trados_record: Element | None,
    pieces: Sequence[Piece],
) -> None:
    target = _target_of(unit)
    if not translated:  # the target takes the source's segments and what lies between them
        outline = copy_of(unit.find("{*}seg-source"))
        target.text, target[:] = outline.text, outline
        translated.update(_marks(target))
        for empty in translated.values():
            _set_content(empty, ())
    if mark.get("mid") not in translated:
        translated[mark.get("mid")] = etree.SubElement(target, mark.tag, mark.attrib)
    _set_content(translated[mark.get("mid")], pieces)
    if trados_record is None:
        _ask_for_review_1(unit)
    else:
        trados_record.attrib.update({"conf": "Draft", "origin": "mt", "origin-system": "tfpivot"})
        trados_record.attrib.pop("percent", None)


def _ask_for_review_1(unit: Element) -> None:
    review = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
    _target_of(unit).attrib.update(review)
    if unit.get("approved"):
        unit.set("approved", "no")


def _fill_segment_2(segment: Element, pieces: Sequence[Piece]) -> None:
    _set_content(_target_of(segment), pieces)
    # XLIFF 2 has no state for this, and tools take `translated` for a translator's own work.
    segment.attrib.update({"state": "initial", "subState": "tfpivot:needs-review"})


def _note_1(unit: Element, text: str) -> None:
    element = _add_after(_target_of(unit), "note")
    element.set("from", "tfpivot")
    element.text = text


def _note_2(unit: Element, text: str) -> None:
    notes = unit.find("{*}notes")
    if notes is None:
        notes = unit.makeelement(_beside(unit, "notes"))
        first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
        notes.tail = _indent_of(first)
        first.addprevious(notes)
    etree.SubElement(notes, _beside(unit, "note"), appliesTo="target").text = text


def _target_of(holder: Element) -> Element:
    target = holder.find("{*}target")
    if target is None:
        sources = list(holder.iterchildren("{*}source", "{*}seg-source"))
        target = _add_after(sources[-1], "target")
        if space := sources[0].get(f"{XML}space"):
            target.set(f"{XML}space", space)
    return target


def _add_after(sibling: Element, name: str) -> Element:
    element = sibling.makeelement(_beside(sibling, name))
    tail, sibling.tail = sibling.tail, None
    sibling.addnext(element)
    sibling.tail, element.tail = _indent_of(sibling), tail
    return element


def _indent_of(element: Element) -> str | None:
    previous = element.getprevious()
    return element.getparent().text if previous is None else previous.tail


def _beside(element: Element, name: str) -> str:
    """The tag `name` in the element's namespace."""
    return element.tag.removesuffix(local_name(element)) + name


def _inherited(element: Element, attribute: str) -> str | None:
    values = (holder.get(attribute) for holder in (element, *element.iterancestors()))
    return next(filter(None, values), None)


def _marks(element: Element | None) -> dict[str, Element]:
    marks = () if element is None else element.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _is_empty(element: Element | None) -> bool:
    return element is None or not (len(element) or (element.text or "").strip())


def _segment(source: Element) -> Segment:
    return Segment(list(_pieces(source, _inherited(source, f"{XML}space") == "preserve")))


def _pieces(element: Element, keeps_lines: bool) -> Iterator[Piece]:
    def prose(text: str | None) -> Sequence[Piece]:
        return [text or ""] if keeps_lines else unwrapped(text or "")

    yield from prose(element.text)
    for child in element:
        name = local_name(child)
        is_kept = name == "mrk" and (
            child.get("translate") == "no" or child.get("mtype") in _KEPT_MARKS
        )
        if name in _CONTAINERS and not is_kept:
            yield Code(child, opens=name)
            yield from _pieces(child, keeps_lines)
            yield Code(child, closes=name)
        else:
            yield _code(child)
        yield from prose(child.tail)


def _code(element: Element) -> Code:
    """Its `native` is a list, to tell it from the two ends of an element that holds text."""
    name = local_name(element)
    if name in _OPENING or (name == "it" and element.get("pos") == "open"):
        return Code([element], opens="span")
    if name in _CLOSING or name == "it":
        return Code([element], closes="span")
    is_break = (element.get("ctype") or element.get("subType")) in _LINE_BREAKS
    if is_break or re.match(r"<br\b", element.text or ""):
        return Code([element], Role.BOUNDARY)
    return Code([element], Role.WORD)


def _set_content(target: Element, pieces: Sequence[Piece]) -> None:
    target.text, target[:] = None, []
    build(target, pieces, _append)


def _append(parent: Element, piece: Piece) -> None:
    native = piece if isinstance(piece, str) else piece.native
    if not isinstance(native, str):
        parent.extend(map(copy_of, native))
    elif (last := next(parent.iterchildren(reversed=True), None)) is None:
        parent.text = (parent.text or "") + native
    else:
        last.tail = (last.tail or "") + native
