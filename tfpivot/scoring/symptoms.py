"""Faults that show in translations without any reference: the export's flags, and a few more."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from tfpivot.deploy.translation import Translation
from tfpivot.text import flags

_LOOP = re.compile(r"(?=[^\W\d])(.{2,30}?)\1{2,}")  # a stretch of text three times running
_SOURCES_FOR_A_STOCK_PHRASE = 3

# Calibration gives some flags to a share of any model's translations, so more of them are usual.
ALARMING_FLAG, ALARMING_FAULT = 0.25, 0.1


class Symptom(NamedTuple):
    description: str
    cases: list[int]  # the sentences' places
    possible: int  # how many could have shown it
    among: str = "translations"
    flag: str | None = None

    @property
    def share(self) -> float:
        return len(self.cases) / self.possible

    @property
    def is_alarming(self) -> bool:
        return self.share >= (ALARMING_FLAG if self.flag else ALARMING_FAULT)


def find_symptoms(sources: list[str], translations: list[Translation]) -> list[Symptom]:
    """Those that any of these sentences could have shown."""
    given = {n: one.text for n, one in enumerate(translations) if not one.refusal}
    answered = {n: text for n, text in given.items() if text.strip()}
    numbered = [n for n in answered if _numbers(sources[n])]
    sources_of = Counter(text for _, text in {(sources[n], text) for n, text in answered.items()})
    symptoms = [
        Symptom(meaning, [n for n in given if flag in translations[n].flags], len(given), flag=flag)
        for flag, meaning in flags.WARNINGS.items()
    ]
    symptoms += [
        Symptom("The translation is empty.", [n for n in given if n not in answered], len(given)),
        Symptom(
            "The translation is stuck repeating itself.",
            [n for n, text in answered.items() if _loops(text) and not _loops(sources[n])],
            len(answered),
        ),
        Symptom(
            "The same translation was given for three or more different sentences.",
            [n for n, text in answered.items() if sources_of[text] >= _SOURCES_FOR_A_STOCK_PHRASE],
            len(answered),
        ),
        Symptom(
            "A number in digits is lost or changed.",
            [n for n in numbered if _numbers(sources[n]) - _numbers(answered[n])],
            len(numbered),
            among="translations of sentences with a number",
        ),
    ]
    return [symptom for symptom in symptoms if symptom.possible]


def _loops(text: str) -> bool:
    return _LOOP.search(text.casefold() + " ") is not None


def _numbers(text: str) -> set[tuple[int, ...]]:
    """Each number's digits, whatever their script and separators: 1,000 equals 1.000."""
    return {
        tuple(unicodedata.decimal(character) for character in number if character.isdecimal())
        for number in re.findall(r"\d+(?:[.,:]\d+)*", text)
    }
