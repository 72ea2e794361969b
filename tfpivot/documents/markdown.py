"""Markdown's blocks. Each paragraph, heading and cell is replaced where it stands in the file."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, repeat
from typing import Any

from markdown_it.token import Token

from tfpivot.documents import web_page
from tfpivot.documents.document import Document, Piece, Segment
from tfpivot.documents.encoding import decode
from tfpivot.documents.markdown_inline import PARSER, Inline
from tfpivot.documents.template import Part, Passage, document_of
from tfpivot.documents.wrapping import lines_of

# Marks of common extensions, which CommonMark takes for text: task lists, alerts, admonitions.
_OPENING_MARK = re.compile(r"(?:\[[ xX]\]|\[!\w+\]|(?::::|!!!|\?\?\?).*|\[TOC\])(?:\s+|$)")
_CLOSING_MARK = re.compile(r"\n *:::+$")

Span = tuple[int, int, list[Part]]


def read(name: str, content: bytes) -> Document:
    text, encoding = decode(name, content)
    parts: list[Part] = []
    place = 0
    for start, end, inner in _Blocks(name, text).spans():
        parts += [text[place:start], *inner]
        place = end
    return document_of(name, [*parts, text[place:]], encoding)


class _Blocks:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._text = name, text
        self._starts = [0, *accumulate(map(len, lines_of(text)))]
        self._definitions: dict[str, Any] = {}  # of links and footnotes
        self._tokens = PARSER.parse(text, self._definitions)
        self._place = 0

    def spans(self) -> Iterator[Span]:
        for opener, token in zip([None, *self._tokens], self._tokens, strict=False):
            if token.type == "html_block" and token.map:
                start, end = (self._starts[line] for line in token.map)
                if not self._text[start:end].lstrip().startswith(">"):  # not in a quotation
                    yield start, end, web_page.parts_of(self._name, self._text[start:end])
            elif opener and token.type == "inline" and token.content:
                yield self._span(token, opener.tag)

    def _span(self, token: Token, block: str) -> Span:
        assert token.map is not None
        is_cell = block in ("th", "td")
        mark = match[0] if (match := _OPENING_MARK.match(token.content)) else ""
        content = _CLOSING_MARK.sub("", token.content.removeprefix(mark))
        if is_cell:
            places = self._find_cell(content.replace("|", r"\|"), token.map[0])
        else:
            places = self._find_lines(token.content, token.map[0], len(mark), len(content))
        before = self._text[self._starts[token.map[0]] : places[0]] if places else ""
        starts_line = block == "p" or not before.rstrip().endswith(("#", "|"))
        inline = Inline(self._name, self._definitions, starts_line)
        pieces = inline.pieces(token.children if content == token.content else content)
        if places is None:  # counted as refused
            return self._place, self._place, [Passage(Segment(pieces, lambda _: False), "")]
        start, self._place, line_starts = places
        spell = partial(_spell, inline, line_starts, is_cell)
        passage = Passage(Segment(pieces, inline.fits), self._text[start : self._place], spell)
        return start, self._place, [passage]

    def _find_cell(self, content: str, line: int) -> tuple[int, int, list[str]] | None:
        after = max(self._place, self._starts[line])
        start = self._text.find(content, after, self._starts[line + 1])
        return None if start < 0 else (start, start + len(content), [])

    def _find_lines(
        self, content: str, first: int, skipped: int, length: int
    ) -> tuple[int, int, list[str]] | None:
        """Where a part of the content starts and ends, and what leads from a line to the next."""
        found, offset = [], 0
        for number, line in enumerate(content.split("\n"), first):
            text, indent = line.strip(), len(line) - len(line.lstrip())
            at = self._text.rfind(text, self._starts[number], self._starts[number + 1])
            if at < 0:
                return None
            start = max(skipped - offset - indent, 0)
            end = min(skipped + length - offset - indent, len(text))
            if start < end:
                found.append((at + start, at + end))
            offset += len(line) + 1
        if not found:
            return self._place, self._place, []
        between = zip(found, found[1:], strict=False)
        leads = [self._text[end:start].lstrip(" \t") for (_, end), (start, _) in between]
        return found[0][0], found[-1][1], leads


def _spell(inline: Inline, leads: list[str], is_cell: bool, pieces: Sequence[Piece]) -> str:
    """Each new line gets the line end, indent and quotation marks of the one that it replaces."""
    text = inline.spell(pieces)
    if is_cell:
        text = text.replace("|", r"\|")
        return f"{text} " if text.endswith("\\") else text  # or it would escape the next bar
    following = chain(leads, repeat(leads[-1] if leads else " "))
    return re.sub(r"\n[ \t]*", lambda _: next(following), text)
