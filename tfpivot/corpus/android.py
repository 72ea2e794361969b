"""Two Android `strings.xml` files, paired by the strings' names."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from translate.storage.aresource import AndroidResourceUnit

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.lines import open_bytes
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.corpus.xml_files import Element, elements, text_of

_REFERENCE = re.compile(r"\s*[@?][\w.:]+/[\w.]+\s*")  # such as @string/name

Name = tuple[str | int | None, ...]


def holds_resources(path: Path) -> bool:
    with open_bytes(path) as file:
        return b"<resources" in file.read(2**16).replace(b"\0", b"")


def android_rows(source: ParallelSource) -> Rows:
    first, second = (dict(_strings(path, source.encoding)) for path in source.files)
    for name in first | second:
        sides = first.get(name, Row(0, ("",))), second.get(name, Row(0, ("",)))
        line = sides[0].line
        if all(isinstance(side, Row) for side in sides):
            yield Row(line, tuple(side.cells[0] for side in sides if isinstance(side, Row)))
        else:
            yield Skipped(line, "not to be translated")


def _strings(path: Path, encoding: str | None) -> Iterator[tuple[Name, Row | Skipped]]:
    for element in elements(path, encoding, "string", "plurals", "string-array"):
        for place, item in _items(element):
            name, text = (element.get("name"), *place), text_of(path, item)
            if element.get("translatable") == "false" or _REFERENCE.fullmatch(text):
                yield name, Skipped(item.sourceline, "")
            else:
                yield name, Row(item.sourceline, (_unescaped(text),))


def _items(element: Element) -> list[tuple[Name, Element]]:
    items = element.findall("item")
    if element.tag == "plurals":  # the other forms differ from language to language
        forms = [item for item in items if item.get("quantity") in ("one", "other")]
        return [(("plurals", item.get("quantity")), item) for item in forms]
    if element.tag == "string-array":  # arrays of two lengths are not aligned
        return [((len(items), number), item) for number, item in enumerate(items)]
    return [(("string", element.get("product", "default")), element)]


def _unescaped(text: str) -> str:
    plain = etree.Element("string")
    plain.text = text
    return str(AndroidResourceUnit.createfromxmlElement(plain).target)
