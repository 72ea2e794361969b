"""Plain text, with a paragraph or a sentence on each line, or wrapped."""

import re
from collections.abc import Iterator, Sequence

from tfpivot.documents.document import Document, Segment
from tfpivot.documents.encoding import decode
from tfpivot.documents.template import Part, Passage, document_of
from tfpivot.documents.wrapping import ends_sentence, lines_of, runs_on, unwrapped

_BULLET = re.compile(r"\s*(?:[-*+•–—]|\d{1,3}[.)])[ \t]+")
_FULL = 0.85  # of the paragraph's longest line; people who wrap by hand stop a little short
_WIDEST_WRAP = 120


def read(name: str, content: bytes) -> Document:
    text, encoding = decode(name, content)
    parts: list[Part] = []
    for paragraph in _paragraphs(lines_of(text)):
        for lines in _sentences(paragraph):
            bullet = match[0] if (match := _BULLET.match(lines)) else ""
            prose = lines.removeprefix(bullet)
            parts += [bullet, Passage(Segment(unwrapped(prose)), prose) if prose.strip() else prose]
    return document_of(name, parts, encoding)


def _paragraphs(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    start = 0
    for end, line in enumerate(lines, 1):
        if line.isspace() or end == len(lines):
            yield lines[start:end]
            start = end


def _sentences(lines: Sequence[str]) -> Iterator[str]:
    """Lines that look wrapped are joined if a sentence then ends. A list of words has no end."""
    width = max(len(line.rstrip()) for line in lines)
    held: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        held.append(line)
        if ends_sentence(line):
            yield "".join(held)
            held = []
        elif not _is_wrapped(line, following, width):
            yield from held
            held = []


def _is_wrapped(line: str, following: str, width: int) -> bool:
    if not following.strip() or _BULLET.match(following) or not any(map(str.isalpha, line)):
        return False
    with_next_word = len(line.rstrip()) + 1 + len(following.split()[0])
    return runs_on(line, following) or (width <= _WIDEST_WRAP and with_next_word > _FULL * width)
