"""A text file as parts that stay, byte for byte, and passages that their translations replace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tfpivot.documents.document import Code, Document, Piece, Segment
from tfpivot.documents.encoding import Encoding


def spell(pieces: Iterable[Piece], escape: Callable[[str], str] = str) -> str:
    """For codes whose `native` is a string, or parts of its own (a picture and its `alt` text)."""
    return "".join(escape(p) if isinstance(p, str) else render(_parts_of(p)) for p in pieces)


@dataclass(slots=True)
class Passage:
    segment: Segment
    original: str
    spell: Callable[[Sequence[Piece]], str] = spell


Part = str | Passage


def render(parts: Iterable[Part]) -> str:
    return "".join(part if isinstance(part, str) else _rendered(part) for part in parts)


def segments_in(parts: Iterable[Part]) -> Iterator[Segment]:
    for part in parts:
        if isinstance(part, Passage):
            yield part.segment
            yield from _inner_segments(part.segment)


def document_of(name: str, parts: Sequence[Part], encoding: Encoding) -> Document:
    return Document(name, list(segments_in(parts)), lambda _: encoding.encode(render(parts)))


def _rendered(passage: Passage) -> str:
    segment = passage.segment
    if segment.target or any(inner.target for inner in _inner_segments(segment)):
        return passage.spell(segment.target or segment.source)
    return passage.original


def _inner_segments(segment: Segment) -> Iterator[Segment]:
    for piece in segment.source:
        if isinstance(piece, Code):
            yield from segments_in(_parts_of(piece))


def _parts_of(code: Code) -> Sequence[Part]:
    return [code.native] if isinstance(code.native, str) else code.native
