"""HTML, whole or a fragment. The parser only says where things are, so all else stays as it is."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.documents.document import Code, Document, Languages, Piece, Role, Segment
from tfpivot.documents.encoding import decode
from tfpivot.documents.languages import is_right_to_left, language_tag
from tfpivot.documents.template import Part, Passage, render, segments_in, spell
from tfpivot.documents.wrapping import unwrapped
from tfpivot.errors import UserError


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


CODE_ELEMENTS = _names("code kbd samp var tt svg math")
_KEPT = CODE_ELEMENTS | _names("script style pre textarea")
_INLINE = CODE_ELEMENTS | _names(
    "a abbr b bdi bdo big br cite data del dfn em font i img input ins mark q s small span strike "
    "strong sub sup time u wbr"
)
_VOID = _names("area base br col embed hr img input link meta source track wbr")
_ENDED_BY_SIBLING = _names("p li dt dd td th tr option")
_PROSE_ATTRIBUTES = _names("alt title placeholder aria-label")
_PROSE_METADATA = _names("description og:title og:description")
_BUTTONS = _names("button reset submit")

_ATTRIBUTE = re.compile(r"""(?<=\s)([^\s=/>]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_CHARSET = re.compile(rb"""<meta[^<>]*charset\s*=\s*["']?([-\w]+)""", re.IGNORECASE)
_CHARSET_WITHIN_BYTES = 4096


class _Token(NamedTuple):
    kind: str  # text, start, end, void (a tag with no end), or other (a comment, a declaration)
    name: str
    attributes: dict[str, str]
    markup: str = ""


class _Tokeniser(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._found = [(0, _Token("other", "", {}))]
        self.feed(text)
        # A tag or comment with no end takes the rest, as in a browser. close() would read on from
        # each later "<" to the end.
        if self.rawdata.startswith("<"):
            self._add("other")
        else:
            self.close()
        ends = [*self._found, (len(text), self._found[0][1])]
        self.tokens = [token._replace(markup=text[a:b]) for (a, token), (b, _) in pairwise(ends)]

    def _add(self, kind: str, name: str = "", attributes: dict[str, str] | None = None) -> None:
        line, column = self.getpos()
        self._found.append((self._lines[line - 1] + column, _Token(kind, name, attributes or {})))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("void" if tag in _VOID else "start", tag, {k: v or "" for k, v in attrs})

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("void", tag, {key: value or "" for key, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def read(name: str, content: bytes) -> Document:
    declared = _CHARSET.search(content, 0, _CHARSET_WITHIN_BYTES)
    text, encoding = decode(name, content, declared[1].decode() if declared else None)
    tokens = _tokens(name, text)
    root = next((token for token in tokens if token.name == "html"), _Token("start", "html", {}))
    parts = list(_parts(tokens))

    def write(direction: Direction) -> bytes:
        page = render(parts)
        if root.markup:
            page = page.replace(root.markup, _in_language(root.markup, direction[1]), 1)
        return encoding.encode(page)

    # Many pages say lang="en" only because their template did.
    languages = [Languages(root.attributes.get("lang", ""), "", binding=False)]
    return Document(name, list(segments_in(parts)), write, languages)


def parts_of(name: str, text: str) -> list[Part]:
    return list(_parts(_tokens(name, text)))


def inline_code(name: str, tag: str) -> Code:
    """One tag or comment, as Markdown has them in its text."""
    return _code(_tokens(name, tag)[-1]._replace(markup=tag))


def _tokens(name: str, text: str) -> list[_Token]:
    try:
        return _Tokeniser(text).tokens
    except AssertionError as error:  # how html.parser refuses a broken `<![`
        raise UserError(f"{name}: not readable as HTML ({error}). Correct it.") from None


def _parts(tokens: Sequence[_Token]) -> Iterator[Part]:
    pieces: list[Piece] = []
    start = place = 0
    while place < len(tokens):
        token = tokens[place]
        end = _end_of_element(tokens, place) if _is_kept(token) else place + 1
        whole = "".join(token.markup for token in tokens[place:end])
        if token.kind == "text":
            pieces += [_unescaped(piece) for piece in unwrapped(whole)]
        elif token.kind == "other" or token.name in _INLINE:
            pieces.append(Code(whole, Role.WORD) if _is_kept(token) else _code(token))
        else:
            yield from _passage(pieces, tokens[start:place])
            yield from [whole] if _is_kept(token) else _with_attributes(token)
            pieces, start = [], end
        place = end
    yield from _passage(pieces, tokens[start:])


def _unescaped(piece: Piece) -> Piece:
    return html.unescape(piece) if isinstance(piece, str) else piece


def _passage(pieces: list[Piece], tokens: Sequence[_Token]) -> Iterator[Part]:
    original = "".join(token.markup for token in tokens)
    if original.strip():
        yield Passage(Segment(pieces), original, partial(spell, escape=_escape))
    else:
        yield original


def _escape(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&nbsp;")


def _is_kept(token: _Token) -> bool:
    """On <html> and <body>, the marks only keep browsers from offering a translation."""
    attributes = token.attributes
    is_marked = attributes.get("translate") == "no" or "notranslate" in attributes.get("class", "")
    if is_marked and token.name not in ("html", "body"):
        return True
    return token.kind == "start" and token.name in _KEPT


def _end_of_element(tokens: Sequence[_Token], start: int) -> int:
    name = tokens[start].name
    if tokens[start].kind == "void":
        return start + 1
    inside: Counter[str] = Counter()
    for place in range(start + 1, len(tokens)):
        token = tokens[place]
        if token.kind == "start":
            if token.name == name and name in _ENDED_BY_SIBLING and not inside.total():
                return place
            inside[token.name] += 1
        elif token.kind == "end":
            if not inside[token.name]:
                return place + 1 if token.name == name else place
            inside[token.name] -= 1
    return len(tokens)


def _code(token: _Token) -> Code:
    native = _with_attributes(token)
    if token.kind == "start":
        return Code(native, opens=token.name)
    if token.kind == "end":
        return Code(native, closes=token.name)
    return Code(native, Role.BREAK if token.name == "br" else Role.MARKUP)


def _with_attributes(token: _Token) -> list[Part]:
    """The tag, with a passage for each attribute that people read."""
    attributes = token.attributes
    wanted = attributes.keys() & _PROSE_ATTRIBUTES
    if attributes.get("name", attributes.get("property")) in _PROSE_METADATA:
        wanted.add("content")
    if token.name == "input" and attributes.get("type") in _BUTTONS and "name" not in attributes:
        wanted.add("value")
    parts: list[Part] = []
    start = 0
    for match in _ATTRIBUTE.finditer(token.markup) if wanted else ():
        if (key := match[1].lower()) in wanted and attributes.get(key):
            segment = Segment(unwrapped(attributes[key]))
            parts += [token.markup[start : match.start(2)], Passage(segment, match[2], _quoted)]
            start = match.end(2)
    return [*parts, token.markup[start:]]


def _quoted(pieces: Sequence[Piece]) -> str:
    return '"' + spell(pieces, _escape).replace('"', "&quot;") + '"'


def _in_language(tag: str, language: str) -> str:
    """The <html> tag of the translated page."""
    values = {"lang": language_tag(language), "xml:lang": language_tag(language)}
    if (right_to_left := is_right_to_left(language)) is not None:
        values["dir"] = "rtl" if right_to_left else "ltr"
    if right_to_left and not re.search(r"\sdir\s*=", tag, re.IGNORECASE):
        tag = tag.removesuffix(">") + ' dir="rtl">'
    return _ATTRIBUTE.sub(
        lambda m: f'{m[1]}="{values[m[1].lower()]}"' if m[1].lower() in values else m[0], tag
    )
