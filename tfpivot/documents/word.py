"""Word documents: the body, tables, text boxes, headers, footers, footnotes and endnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from tfpivot.corpus.contents import Direction
from tfpivot.documents.document import Code, Document, Piece, Role, Segment
from tfpivot.documents.languages import is_right_to_left, language_tag
from tfpivot.documents.office import Package, unreadable
from tfpivot.documents.xml_trees import XML, Element, build, copy_of, local_name

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ID = f"{_W}id"
_PARTS = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_CONTAINERS = ("hyperlink", "smartTag", "ins", "moveTo", "sdt", "sdtContent", "dir", "bdo")
# Word works these out again, and they would cut words in two.
_DROPPED = ("proofErr", "lastRenderedPageBreak", "softHyphen")
_UNSEEN_PROPERTIES = ("lang", "noProof")
_ROLES = {
    **dict.fromkeys(("tab", "ptab", "br", "cr"), Role.BOUNDARY),
    **dict.fromkeys(("fldSimple", "oMath", "oMathPara", "sym", "object"), Role.WORD),
}
# Word refuses properties that are out of the schema's order. These follow the two that are set.
_LATER_PROPERTIES = {
    "rtl": "cs em lang eastAsianLayout specVanish oMath rPrChange",
    "bidi": "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap "
    "jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr "
    "pPrChange",
}


class _Format(NamedTuple):
    """How a run looks."""

    key: bytes
    properties: Element | None


class _Kept(NamedTuple):
    element: Element
    run: _Format | None  # None for what stands outside a run


class _Text(NamedTuple):
    text: str
    format: _Format


def read(name: str, content: bytes) -> Document:
    package = Package(name, content)
    roots = [package.root(path) for path in package.parts if _PARTS.fullmatch(path)]
    if not any(root.tag == f"{_W}document" for root in roots):
        raise unreadable(name, "it holds no Word document, or one saved as Strict Open XML")
    paragraphs = [_Paragraph(element) for root in roots for element in root.iter(f"{_W}p")]

    def write(direction: Direction) -> bytes:
        right_to_left = is_right_to_left(direction[1])
        for paragraph in paragraphs:
            paragraph.rewrite(language_tag(direction[1]), right_to_left)
        return bytes(package)

    return Document(name, [p.segment for p in paragraphs if p.segment.source], write)


class _Paragraph:
    """Text in the format that most of it has is plain; any other format is a pair of codes."""

    def __init__(self, element: Element) -> None:
        self._element = element
        items = list(_items(element))
        lengths: Counter[bytes] = Counter()
        formats = {}
        for item in items:
            if isinstance(item, _Text):
                lengths[item.format.key] += len(item.text)
                formats[item.format.key] = item.format
        self._plain = formats[max(lengths, key=lengths.__getitem__)] if lengths else None
        self.segment = Segment(list(self._pieces(items)) if lengths else [])

    def _pieces(self, items: Sequence[_Text | Code]) -> Iterator[Piece]:
        assert self._plain is not None
        current = self._plain
        for item in [*items, _Text("", self._plain)]:
            wanted = item.format if isinstance(item, _Text) else self._plain
            if wanted.key != current.key:
                if current.key != self._plain.key:
                    yield Code(self._plain, closes="format")
                if wanted.key != self._plain.key:
                    yield Code(wanted, opens="format")
                current = wanted
            yield item.text if isinstance(item, _Text) else item

    def rewrite(self, language: str, right_to_left: bool | None) -> None:
        if not self.segment.target:
            return
        current = self._plain

        def add(parent: Element, piece: Piece) -> None:
            nonlocal current
            if isinstance(piece, str):
                run = _add_run(parent, current)
                etree.SubElement(run, f"{_W}t", {f"{XML}space": "preserve"}).text = piece
                _switch(run, "rPr", "rtl", right_to_left)
                for declared in run.iterfind(f"{_W}rPr/{_W}lang"):
                    declared.set(f"{_W}bidi" if right_to_left else f"{_W}val", language)
            elif isinstance(piece.native, _Format):
                current = piece.native
            else:  # moved and not copied, since a text box holds paragraphs of its own
                element, run = piece.native
                (parent if run is None else _add_run(parent, run)).append(element)

        self._element[:] = self._element.findall(f"{_W}pPr")
        build(self._element, self.segment.target, add)
        _switch(self._element, "pPr", "bidi", right_to_left)


def _items(parent: Element) -> Iterator[_Text | Code]:
    for child in parent:
        name = local_name(child)
        if child.tag == f"{_W}r":
            yield from _run_items(child)
        elif name in _CONTAINERS:
            yield Code(child, opens=name)
            yield from _items(child)
            yield Code(child, closes=name)
        elif name.endswith("Start"):  # of a bookmark, or of what a comment is about
            yield Code(_Kept(child, None), opens=name.removesuffix("Start") + child.get(_ID, ""))
        elif name.endswith("End"):
            yield Code(_Kept(child, None), closes=name.removesuffix("End") + child.get(_ID, ""))
        elif name not in ("pPr", *_DROPPED):
            yield Code(_Kept(child, None), _ROLES.get(name, Role.MARKUP))


def _run_items(run: Element) -> Iterator[_Text | Code]:
    properties = run.find(f"{_W}rPr")
    seen = (p for p in (() if properties is None else properties) if _is_seen(p))
    format = _Format(b"".join(map(etree.tostring, seen)), properties)
    for child in run:
        name, field = local_name(child), child.get(f"{_W}fldCharType")
        if name == "t" and not len(child):
            yield _Text(child.text or "", format)
        elif name == "noBreakHyphen":
            yield _Text("\u2011", format)
        elif field == "begin":
            yield Code(_Kept(child, format), opens="field")
        elif field == "end":
            yield Code(_Kept(child, format), closes="field")
        elif name not in ("rPr", *_DROPPED):
            yield Code(_Kept(child, format), _ROLES.get(name, Role.MARKUP))


def _is_seen(setting: Element) -> bool:
    is_font_hint = setting.keys() == [f"{_W}hint"]
    return local_name(setting) not in _UNSEEN_PROPERTIES and not is_font_hint


def _add_run(parent: Element, format: _Format | None) -> Element:
    run = etree.SubElement(parent, f"{_W}r")
    if format and format.properties is not None:
        run.append(copy_of(format.properties))
    return run


def _switch(element: Element, group: str, name: str, on: bool | None) -> None:
    """Sets or clears a run's or a paragraph's direction. None leaves it."""
    if on is None:
        return
    for present in element.findall(f"{_W}{group}/{_W}{name}"):
        present.getparent().remove(present)
    if on:
        if element.find(_W + group) is None:
            element.insert(0, element.makeelement(_W + group))
        properties, later = element.find(_W + group), _LATER_PROPERTIES[name].split()
        earlier = [setting for setting in properties if local_name(setting) not in later]
        properties.insert(len(earlier), element.makeelement(_W + name))
