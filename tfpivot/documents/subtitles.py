"""SRT and WebVTT. Only the lines under a time code change; subtitle libraries rewrite the rest."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from tfpivot.documents.document import Code, Document, Piece, Role, Segment
from tfpivot.documents.encoding import decode
from tfpivot.documents.template import Part, Passage, document_of, spell
from tfpivot.documents.wrapping import LINE_END
from tfpivot.errors import UserError

TIME_CODE = r"[ \t]*\d+:\d+(?::\d+)?(?:[,.:]\d+)?[ \t]*-->"
_NEXT_CUE = rf"(?:\d+[ \t]*{LINE_END})?{TIME_CODE}"  # some files have no blank line before it
_CUE_TEXT = re.compile(
    rf"(?<![^\r\n]){TIME_CODE}[^\r\n]*((?:{LINE_END}(?!{_NEXT_CUE})[ \t]*\S[^\r\n]*)+)"
)
_CODE = re.compile(rf"(</?[a-zA-Z\d][^<>\r\n]*>|\{{\\[^{{}}]*\}}|(?<![ \t])[ \t]*{LINE_END})")
_TAG_NAME = re.compile(r"<(/?)([a-zA-Z]+)")
_SPEAKER_DASH = re.compile(r"[ \t]*[-‐–—][ \t]*")


def read(name: str, content: bytes) -> Document:
    text, encoding = decode(name, content)
    is_webvtt = text.lstrip().startswith("WEBVTT")
    if text.strip() and not is_webvtt and not re.search(rf"(?<![^\r\n]){TIME_CODE}", text):
        raise UserError(
            f"{name}: no line is a time code such as 00:00:01,000 --> 00:00:03,500. Save the "
            "subtitles as SRT or WebVTT."
        )
    unescape: Callable[[str], str] = html.unescape if is_webvtt else str
    spell_cue = partial(spell, escape=partial(html.escape, quote=False) if is_webvtt else str)
    parts: list[Part] = []
    for place, part in enumerate(_split(text)):
        if place % 2:
            parts.append(Passage(Segment(_pieces(part, unescape), _is_cue_text), part, spell_cue))
        else:
            parts.append(part)
    return document_of(name, parts, encoding)


def _split(text: str) -> Iterator[str]:
    """By turns, what stays and a cue's text."""
    cuts = [cut for match in _CUE_TEXT.finditer(text) for cut in match.span(1)]
    return (text[start:end] for start, end in pairwise([0, *cuts, len(text)]))


def _pieces(cue: str, unescape: Callable[[str], str]) -> list[Piece]:
    pieces: list[Piece] = []
    wrap = Code("")  # the end of the line above, until this line has text
    for place, part in enumerate(_CODE.split(cue)):
        if place % 2 and part.isspace():
            pieces.append(wrap := Code(part, Role.WRAP))
        elif place % 2:
            pieces.append(tag := _tag(part))
            if tag.opens == "v":  # WebVTT's voice: another speaker
                wrap.role = Role.BOUNDARY
        elif part:
            if wrap.native and (dash := _SPEAKER_DASH.match(part)):
                wrap.role = Role.BOUNDARY
                pieces.append(Code(dash[0]))
                part = part.removeprefix(dash[0])
            pieces.append(unescape(part))
            wrap = Code("")
    return pieces


def _tag(markup: str) -> Code:
    if (match := _TAG_NAME.match(markup)) is None:
        return Code(markup)
    name = match[2].lower()
    return Code(markup, closes=name) if match[1] else Code(markup, opens=name)


def _is_cue_text(pieces: Sequence[Piece]) -> bool:
    """A blank line would end the cue, and a time code would start another."""
    lines = re.split(LINE_END, spell(pieces))[1:]
    return all(line.strip() and not re.match(TIME_CODE, line) for line in lines)
