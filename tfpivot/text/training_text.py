"""The graph's rules for sentences and spans, in Python, for normalised training text."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

import regex

from tfpivot.text import marks
from tfpivot.text.characters import AFTER_LEANING, BEFORE_LEANING, terminals
from tfpivot.text.profile import Profile
from tfpivot.text.sentence_rules import sentence_rules
from tfpivot.text.slots import SLOTS
from tfpivot.text.span_patterns import kind_patterns, span_pattern

KIND_NAMES = {
    marks.NUMBER: "number",
    marks.SMALL_NUMBER: "number",
    marks.ADDRESS: "address",
    marks.PLACEHOLDER: "placeholder",
    marks.TAG: "tag",
    marks.BREAK: "tag",
    marks.SYMBOL: "symbol",
}
# Every span has one of these. Looking for them first is many times faster than the full search.
_HINT = r"[\pN\pS\p{Co}\p{Extended_Pictographic}@#%&*_{\[\\]|[.:][^ ]|[wW]\."
_HIDDEN = re.compile(f"[{marks.HIDDEN}]")


class Span(NamedTuple):
    start: int
    end: int
    text: str
    mark: str

    @property
    def kind(self) -> str:
        """One of number, address, placeholder, tag and symbol."""
        return KIND_NAMES[self.mark]


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    """In RE2, word boundaries know only ASCII."""
    return regex.compile(regex.sub(r"(\\[bB])|(\\.)", _ascii_boundary, pattern))


def _ascii_boundary(escape: regex.Match[str]) -> str:
    return f"(?a:{escape[1]})" if escape[1] else escape[2]


@functools.cache
def _finder(letter_marks: str) -> regex.Pattern[str]:
    return _compiled(span_pattern(letter_marks))


@functools.cache
def _kinds() -> dict[str, regex.Pattern[str]]:
    return {mark: _compiled(pattern) for mark, pattern in kind_patterns().items()}


def find_spans(text: str, letter_marks: str = "") -> list[Span]:
    """The protected spans. `letter_marks` is from the language's profile."""
    if not _compiled(_HINT).search(text):
        return []
    return [
        Span(match.start(), match.end(), match[2], _mark(match[2]))
        for match in _finder(letter_marks).finditer(text)
        if match[2]
    ]


def _mark(span: str) -> str:
    return next((mark for mark, kind in _kinds().items() if kind.fullmatch(span)), marks.ADDRESS)


def _replaced(text: str, replacements: dict[Span, str]) -> str:
    parts, position = [], 0
    for span in sorted(replacements):
        parts += [text[position : span.start], replacements[span]]
        position = span.end
    return "".join([*parts, text[position:]])


def slotted(source: str, target: str, letter_marks: str = "") -> tuple[str, str]:
    """The pair with slots for the spans that both sides have, numbered in the source's order.
    `letter_marks` are those of both languages."""
    source_spans = find_spans(source, letter_marks)
    target_spans = find_spans(target, letter_marks)
    if not source_spans and not target_spans:
        return source, target
    unmatched = defaultdict(list)
    for span in reversed(target_spans):
        unmatched[span.text].append(span)
    # A slot's character in the text itself would teach the network to drop or invent slots.
    in_source = {span: "" for span in source_spans if span.text in SLOTS}
    in_target = {span: "" for span in target_spans if span.text in SLOTS}
    free = list(SLOTS)
    for span in source_spans:
        if free and unmatched[span.text]:
            slot = free.pop(0)
            partner = unmatched[span.text].pop()
            in_source[span] = _set_apart(slot, span, source)
            in_target[partner] = _set_apart(slot, partner, target)
    return (
        " ".join(_replaced(source, in_source).split()),
        " ".join(_replaced(target, in_target).split()),
    )


def _set_apart(slot: str, span: Span, text: str) -> str:
    if span.mark not in marks.SET_APART:
        return slot
    before = " " if _compiled(BEFORE_LEANING).match(text[span.start - 1 : span.start]) else ""
    after = " " if _compiled(AFTER_LEANING).match(text, span.end) else ""
    return before + slot + after


class SentenceSplitter:
    def __init__(self, profile: Profile) -> None:
        self._letter_marks = profile.letter_marks
        self._rules = [(_compiled(pattern), new) for pattern, new in sentence_rules(profile)]
        self._inner_end = re.compile(rf"[{terminals()}፡:;\u037eཀག].|[<\\]")

    def __call__(self, text: str) -> list[str]:
        """The text's sentences. What has no letters stays with the sentence beside it."""
        if not self._inner_end.search(text):
            return [text] if text else []
        spans = find_spans(text, self._letter_marks)
        skeleton = _replaced(text, {span: span.mark for span in spans})
        for pattern, new in self._rules:
            skeleton = pattern.sub(new, skeleton)
        sentences: list[list[str]] = [[]]
        has_letters = False
        for piece in skeleton.split(marks.CUT):
            if any(map(str.isalpha, piece)):
                if has_letters:
                    sentences.append([])
                has_letters = True
            sentences[-1].append(piece)
        hidden = iter(spans)
        return [
            _HIDDEN.sub(lambda _: next(hidden).text, "".join(pieces)).strip()
            for pieces in sentences
        ]
