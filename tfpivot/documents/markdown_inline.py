"""The inside of a Markdown paragraph, as text and codes."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from tfpivot.documents import web_page
from tfpivot.documents.document import Code, Piece, Role, Segment, joined
from tfpivot.documents.template import Passage, spell

Rule = Callable[[StateInline, bool], bool]

_SPECIAL = re.compile(r"[\\`*\[\]<&~$]|(?<![^\W_])_|_(?![^\W_])|!$|(?<=\s)#")
_MERE_WORDS = re.compile(r"[^\W\d_][^\\`*_\[\]<&~$#\n]*")  # needs no second reading
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)])|(?=[-+#=>|:]))", re.MULTILINE)


def _recording(rule: Rule) -> Rule:
    """Tokens do not say how they were written, so the last of a rule's tokens is given that."""

    def recording_rule(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if matched and len(state.tokens) > known:
            token, end = state.tokens[-1], state.pos
            token.meta["written"] = state.src[start:end]
            if rule in (rules_inline.link, rules_inline.image):
                bracket = state.src.index("[", start)
                label_end = state.md.helpers.parseLinkLabel(state, bracket, False)
                label, address = state.src[bracket + 1 : label_end], state.src[label_end + 1 : end]
                # In [label] and [label][], the text that is translated also names the address.
                token.meta["closing"] = f"][{label}]" if address in ("", "[]") else f"]{address}"
        return matched

    return recording_rule


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(front_matter_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    for name in ("link", "image", "autolink", "escape"):
        parser.inline.ruler.at(name, _recording(getattr(rules_inline, name)))
    parser.inline.ruler.at("backticks", _recording(rules_inline.backtick))
    return parser


PARSER = _parser()


class Inline:
    def __init__(self, name: str, definitions: dict[str, Any], starts_line: bool) -> None:
        self._name, self._definitions, self._starts_line = name, definitions, starts_line

    def pieces(self, content: str | Sequence[Token] | None) -> list[Piece]:
        if isinstance(content, str):
            content = PARSER.parseInline(content, self._definitions)[0].children
        return joined(self._pieces(iter(content or ())))

    def fits(self, pieces: Sequence[Piece]) -> bool:
        return self._faithful_spelling(pieces) is not None

    def spell(self, pieces: Sequence[Piece]) -> str:
        return self._faithful_spelling(pieces) or spell(pieces, _escape)

    def _faithful_spelling(self, pieces: Sequence[Piece]) -> str | None:
        """One that reads back as these pieces, with backslashes only if it needs them."""
        plain = spell(pieces)
        if (pieces == [plain] and _MERE_WORDS.fullmatch(plain)) or self._reads_as(plain, pieces):
            return plain
        escaped = _STARTS_A_BLOCK.sub(r"\1\\", spell(pieces, _escape))
        return escaped if self._reads_as(escaped, pieces) else None

    def _reads_as(self, text: str, pieces: Sequence[Piece]) -> bool:
        if not self._starts_line:  # a heading would lose signs of its own at its end
            return not re.search(r"\s#+$", text) and _outline(self.pieces(text)) == _outline(pieces)
        # The blank line keeps a first line of dashes from being front matter.
        tokens = PARSER.parse("\n" + text, self._definitions)
        is_paragraph = len(tokens) == 3 and tokens[0].type == "paragraph_open"
        return is_paragraph and _outline(self.pieces(tokens[1].children)) == _outline(pieces)

    def _pieces(self, tokens: Iterator[Token]) -> Iterator[Piece]:
        for token in tokens:
            if token.type == "text":
                yield token.content
            elif token.markup == "autolink":
                *_, closing = next(tokens), next(tokens)
                yield Code(closing.meta["written"], Role.WORD)
            elif token.type == "html_inline":
                yield self._html(token, tokens)
            else:
                yield self._code(token)

    def _html(self, token: Token, following: Iterator[Token]) -> Code:
        code = web_page.inline_code(self._name, token.content)
        if code.opens not in web_page.CODE_ELEMENTS:
            return code
        written = [token.content]
        for inner in following:
            if inner.type == "text":
                written.append(_escape(inner.content))
            elif inner.type == "html_inline":
                written.append(inner.content)
            else:
                written.append(spell([self._code(inner)]))
            if written[-1].lower() == f"</{code.opens}>":
                break
        return Code("".join(written), Role.WORD)

    def _code(self, token: Token) -> Code:
        if token.type == "softbreak":
            return Code("\n", Role.WRAP)
        if token.type == "hardbreak":
            return Code("\\\n" if "written" in token.meta else "  \n", Role.BREAK)
        if token.nesting == 1:
            return Code(token.markup or "[", opens=token.tag)
        if token.nesting == -1:
            return Code(token.meta.get("closing", token.markup), closes=token.tag)
        if token.type == "image":
            description = Segment(self.pieces(token.children))
            passage = Passage(description, token.content, partial(spell, escape=_escape))
            return Code(["![", passage, token.meta["closing"]])
        if token.type == "footnote_ref":
            return Code(f"[^{token.meta['label']}]")
        formula = token.markup + token.content + token.markup
        return Code(token.meta.get("written", formula), Role.WORD)


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _outline(pieces: Sequence[Piece]) -> list[object]:
    """What a reader would notice."""
    words = joined(" " if isinstance(p, Code) and p.role is Role.WRAP else p for p in pieces)
    outline = (p.split() if isinstance(p, str) else (p.role, p.opens, p.closes) for p in words)
    return [item for item in outline if item]
