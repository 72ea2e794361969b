"""How far to trust one direction of a model, and the evidence, for the report."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tfpivot.deploy.translation import Translation
from tfpivot.scoring import metrics, verdicts
from tfpivot.scoring.outputs import Outputs
from tfpivot.scoring.signs import words_returned
from tfpivot.scoring.symptoms import Symptom, find_symptoms
from tfpivot.scoring.tokens import sacrebleu_tokeniser
from tfpivot.text.flags import UNTRANSLATED

EXAMPLES_PER_GROUP = 4
FEW_SENTENCES = 100


class Example(NamedTuple):
    source: str
    translation: Translation
    reference: str | None
    round_trip: str | None
    chrf: float | None  # against the reference; without one, the round trip against the source


@dataclass
class Scores:
    model: dict[str, Any]
    margins: dict[str, float]
    copying: dict[str, Any]


class Assessment:
    def __init__(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.symptoms = find_symptoms(outputs.sources, outputs.translations)
        self.scores: Scores | None = None
        self.words_returned: float | None = None
        self._closeness: list[float] = []
        if references := outputs.references:
            hypotheses, language = outputs.hypotheses, outputs.direction[1]
            self.scores = Scores(
                metrics.score(hypotheses, references, language),
                metrics.margins(hypotheses, references, language),
                metrics.score(outputs.sources, references, language),
            )
            self._closeness = metrics.sentence_chrf(hypotheses, references)
        elif outputs.round_trips:
            returned = [one.text for one in outputs.round_trips]
            self.words_returned = words_returned(outputs.sources, returned)
            self._closeness = metrics.sentence_chrf(returned, outputs.sources)

    @property
    def verdict(self) -> verdicts.Verdict:
        if scores := self.scores:
            return verdicts.by_references(
                scores.model["chrf"], scores.margins["chrf"], scores.copying["chrf"]
            )
        copied = fmean(UNTRANSLATED in one.flags for one in self.outputs.translations)
        return verdicts.without_references(self.outputs.picture_match, self.words_returned, copied)

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"sentences": len(self.outputs.sources)}
        if self.scores:
            found = self.scores.model | {"margins": self.scores.margins}
        else:
            found["picture_match"] = self.outputs.picture_match
            found["words_returned"] = self.words_returned
        return found | self.outputs.counts() | {"verdict": self.verdict._asdict()}

    def mean_chrf(self, places: list[int]) -> float | None:
        """Of some sentences, against their references."""
        return fmean(self._closeness[n] for n in places) if self.scores and places else None

    def caveats(self) -> list[str]:
        outputs, count = self.outputs, len(self.outputs.sources)
        refused = len(outputs.refused)
        caveats = []
        if outputs.split == "dev":
            caveats.append(
                "There is no parallel test set. These scores come from the dev set, which may have "
                "chosen the checkpoint, so new text will probably score a little lower."
            )
        if outputs.split == "training":
            caveats.append(
                "No text was held out, so the model was trained on the sentences shown here. "
                "It will do worse on others."
            )
        if self.verdict != verdicts.UNMEASURED and count < FEW_SENTENCES:
            caveats.append(
                f"With fewer than {FEW_SENTENCES} sentences scored, this is a rough guess."
            )
        if self.scores and sacrebleu_tokeniser(outputs.direction[1]) != "13a":
            caveats.append(
                "BLEU counts characters in this language, so neither score compares with other "
                "languages'. The verdict may be too harsh or too kind."
            )
        if refused:
            caveats.append(f"Refused, and counted as empty: {refused:,} of {count:,} sentences.")
        if outputs.from_memory:
            caveats.append(f"Left out, since the memory answers them: {outputs.from_memory:,}.")
        return caveats + [_warning(symptom) for symptom in self.symptoms if symptom.is_alarming]

    def examples(self) -> dict[str, list[Example]]:
        """The best have no flag and no other warning sign."""
        count = len(self.outputs.sources)
        size = min(EXAMPLES_PER_GROUP, count // 3)
        if not self._closeness or size == 0:
            spread = np.linspace(0, count - 1, min(count, 2 * EXAMPLES_PER_GROUP), dtype=int)
            return {"Sample": list(map(self._example, spread))}
        ranked = sorted(range(count), key=self._closeness.__getitem__)
        clean = set(self.outputs.unflagged).difference(*(one.cases for one in self.symptoms))
        middle = (count - size) // 2
        groups = {
            "Typical": ranked[middle : middle + size],
            "Best": [n for n in reversed(ranked[middle + size :]) if n in clean][:size],
            "Worst": ranked[:size],
        }
        return {name: list(map(self._example, places)) for name, places in groups.items() if places}

    def _example(self, place: int) -> Example:
        outputs = self.outputs
        return Example(
            outputs.sources[place],
            outputs.translations[place],
            outputs.references[place] if outputs.references else None,
            outputs.round_trips[place].text if outputs.round_trips else None,
            self._closeness[place] if self._closeness else None,
        )


def _warning(symptom: Symptom) -> str:
    count = f"{len(symptom.cases):,} of {symptom.possible:,} {symptom.among}"
    return f"In {count} ({symptom.share:.0%}): {symptom.description}"
