"""Faults that show in translations without any reference."""

import re
import unicodedata
from collections import Counter
from statistics import median
from typing import NamedTuple

_LOOP = re.compile(r"(?=[^\W\d])(.{2,30}?)\1{2,}")  # a stretch of text three times running
_SHORTEST_COMPARED = 15  # characters; the lengths of shorter sentences vary too much
_SOURCES_FOR_A_STOCK_PHRASE = 3


class Symptom(NamedTuple):
    description: str
    sentences: int
    share: float


def find_symptoms(sources: list[str], hypotheses: list[str]) -> list[Symptom]:
    pairs = list(zip(sources, hypotheses, strict=True))
    answered = [(source, hypothesis) for source, hypothesis in pairs if hypothesis.strip()]
    sources_of = Counter(hypothesis for _, hypothesis in set(answered))
    counts = {
        "Empty": len(pairs) - len(answered),
        "Left untranslated": sum(s.casefold() == h.casefold() for s, h in answered),
        "Stuck repeating itself": sum(_loops(h) and not _loops(s) for s, h in answered),
        "Given for three or more different sentences": sum(
            sources_of[h] >= _SOURCES_FOR_A_STOCK_PHRASE for _, h in answered
        ),
        "Under half or over twice the usual length": _count_odd_lengths(answered),
        "A number in digits is lost or changed": sum(
            bool(_numbers(s) - _numbers(h)) for s, h in answered
        ),
    }
    return [Symptom(description, n, n / len(pairs)) for description, n in counts.items()]


def _loops(text: str) -> bool:
    return _LOOP.search(text.casefold() + " ") is not None


def _count_odd_lengths(pairs: list[tuple[str, str]]) -> int:
    ratios = [len(h) / len(s) for s, h in pairs if len(s) >= _SHORTEST_COMPARED]
    usual = median(ratios or [1])
    return sum(not usual / 2 <= ratio <= usual * 2 for ratio in ratios)


def _numbers(text: str) -> set[tuple[int, ...]]:
    """Each number's digits, whatever their script and separators: 1,000 equals 1.000."""
    return {
        tuple(unicodedata.decimal(character) for character in number if character.isdecimal())
        for number in re.findall(r"\d+(?:[.,:]\d+)*", text)
    }
