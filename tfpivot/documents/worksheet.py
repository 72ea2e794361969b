"""Adding text and notes to a worksheet's XML. Rows and columns count from 1."""

import posixpath
import uuid

from lxml import etree
from openpyxl.comments.comment_sheet import CommentRecord, CommentSheet
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.xml.constants import CONTYPES_NS, PKG_REL_NS, REL_NS, SHEET_MAIN_NS

from tfpivot.documents.office import Package
from tfpivot.documents.xml_trees import XML, Element, local_name

_S = f"{{{SHEET_MAIN_NS}}}"
_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.vmlDrawing"
# Excel refuses elements that are out of the schema's order.
_AFTER_NOTES = (
    *("legacyDrawingHF", "drawingHF", "picture", "oleObjects", "controls", "webPublishItems"),
    *("tableParts", "extLst"),
)


class Worksheet:
    def __init__(self, package: Package, path: str) -> None:
        self._package, self._path = package, path
        self._root = package.root(path)
        self._rows = {}
        number = 0
        for row in self._root.iterfind(f"{_S}sheetData/{_S}row"):
            number = int(row.get("r", number + 1))
            self._rows[number] = row

    def merged_away(self, column: int) -> set[int]:
        """The rows in which this column's cell is covered by another."""
        rows: set[int] = set()
        last = max(self._rows, default=0)
        for merged in self._root.iter(f"{_S}mergeCell"):
            left, top, right, bottom = range_boundaries(merged.get("ref"))
            if left <= column <= right:
                rows.update(range(top + 1 if left == column else top, min(bottom, last) + 1))
        return rows

    def put(self, row: int, column: int, text: str, like: int) -> None:
        """An inline string is never a formula. A new cell takes the style of column `like`."""
        element = self._rows[row]
        cells = _cells(element, row)
        cell = element.makeelement(f"{_S}c", r=_address(row, column), t="inlineStr")
        etree.SubElement(etree.SubElement(cell, f"{_S}is"), f"{_S}t").text = text
        cell[0][0].set(f"{XML}space", "preserve")
        if style := cells[column if column in cells else like].get("s"):
            cell.set("s", style)
        if column in cells:
            element.replace(cells[column], cell)
        else:
            element.insert(sum(1 for other in cells if other < column), cell)
            element.attrib.pop("spans", None)
            self._widen(column)

    def add_notes(self, column: int, notes: dict[int, str]) -> None:
        """A sheet has one drawing for all its notes, so one that has such a drawing gets none."""
        if not notes or self._root.find(f"{_S}legacyDrawing") is not None:
            return
        records = []
        for row, text in notes.items():
            records.append(record := CommentRecord(ref=_address(row, column), author="tfpivot"))
            record.text.t = text
        comments = CommentSheet.from_comments(records)
        self._add_part("comments", "xml", comments.mime_type, etree.tostring(comments.to_tree()))
        link = self._add_part("vmlDrawing", "vml", _DRAWING_TYPE, comments.write_shapes())
        earlier = [child for child in self._root if local_name(child) not in _AFTER_NOTES]
        drawing = self._root.makeelement(f"{_S}legacyDrawing", {f"{{{REL_NS}}}id": link})
        self._root.insert(len(earlier), drawing)

    def _add_part(self, kind: str, extension: str, content_type: str, content: bytes) -> str:
        """Returns the id of the sheet's link to it."""
        link = kind + uuid.uuid5(uuid.NAMESPACE_URL, self._path).hex  # unlike any of Excel's
        path = f"xl/{link}.{extension}"
        self._package.parts[path] = content
        types = self._package.root("[Content_Types].xml")
        override = {"PartName": f"/{path}", "ContentType": content_type}
        etree.SubElement(types, f"{{{CONTYPES_NS}}}Override", override)
        folder, name = posixpath.split(self._path)
        links = f"{folder}/_rels/{name}.rels"
        self._package.parts.setdefault(links, f'<Relationships xmlns="{PKG_REL_NS}"/>'.encode())
        relation = {"Id": link, "Type": f"{REL_NS}/{kind}", "Target": f"/{path}"}
        etree.SubElement(self._package.root(links), f"{{{PKG_REL_NS}}}Relationship", relation)
        return link

    def _widen(self, column: int) -> None:
        for size in self._root.iterchildren(f"{_S}dimension"):
            left, top, right, bottom = range_boundaries(size.get("ref"))
            corners = _address(top, min(left, column)), _address(bottom, max(right, column))
            size.set("ref", ":".join(corners))


def _address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


def _cells(row: Element, number: int) -> dict[int, Element]:
    """By column. A cell with no address follows the one before it, and is given one."""
    cells, column = {}, 0
    for cell in row.iterchildren(f"{_S}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        cell.set("r", _address(number, column))
        cells[column] = cell
    return cells
