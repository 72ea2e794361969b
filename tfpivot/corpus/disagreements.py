"""Pairs whose two sides have other placeholders or numbers: often a slip, or a wrong alignment."""

import re

from tfpivot.corpus.parts import Part
from tfpivot.corpus.profiles import Profiles
from tfpivot.text.training_text import Span, find_spans

PLACEHOLDERS = "with placeholders that disagree"
NUMBERS = "with numbers that disagree"

_HINT = re.compile(r"[\d%{$]")
_DIGITS = re.compile(r"\d{1,100}")
_MAY_DIFFER = re.compile(r"(?<=%)\d+\$|,.*")  # an argument's position; the text of an ICU plural


def note_disagreements(part: Part, profiles: Profiles) -> None:
    for line, row in zip(part.lines, part.rows, strict=True):
        if _HINT.search(row[0]) or _HINT.search(row[1]):
            first, second = (
                find_spans(text, profiles[language].letter_marks)
                for text, language in zip(row, part.languages, strict=True)
            )
            if _placeholders(first) != _placeholders(second):
                part.report.note(PLACEHOLDERS, line)
            elif not _numbers_agree(_numbers(first), _numbers(second)):
                part.report.note(NUMBERS, line)


def _placeholders(spans: list[Span]) -> list[str]:
    texts = (span.text for span in spans if span.kind == "placeholder" and span.text != "%%")
    return sorted(_MAY_DIFFER.sub("", text) for text in texts if _HINT.search(text))


def _numbers(spans: list[Span]) -> list[list[str]]:
    """Each number's groups of digits."""
    groups = (_DIGITS.findall(span.text) for span in spans if span.kind == "number")
    return [digits for digits in groups if digits]


def _numbers_agree(first: list[list[str]], second: list[list[str]]) -> bool:
    """In any script and with any separators. A side without digits may spell its numbers out."""

    def groups(numbers: list[list[str]]) -> list[int]:
        return sorted(int(group) for number in numbers for group in number)

    def wholes(numbers: list[list[str]]) -> list[list[int]]:
        return sorted([int(digit) for digit in "".join(number)] for number in numbers)

    return (
        not (first and second) or groups(first) == groups(second) or wholes(first) == wholes(second)
    )
