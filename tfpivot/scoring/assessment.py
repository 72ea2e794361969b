"""How far to trust one direction of a model, and the evidence, for the report."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tfpivot.scoring import metrics
from tfpivot.scoring.findings import Outputs
from tfpivot.scoring.symptoms import Symptom, find_symptoms
from tfpivot.scoring.tokens import sacrebleu_tokeniser

EXAMPLES_PER_GROUP = 4
FEW_SENTENCES = 100
COMMON_SYMPTOM = 0.1


class Verdict(NamedTuple):
    tone: str  # bad, weak, good or unknown
    headline: str
    advice: str


UNMEASURED = Verdict(
    "unknown",
    "Quality not measured",
    "There is no parallel test set for this direction, so nobody knows yet how good the "
    "translations are. Have 100 or more of your sentences translated by a person, then run "
    "tfpivot evaluate on them.",
)
NO_BETTER_THAN_COPYING = Verdict(
    "bad",
    "No better than copying",
    "Leaving the text untranslated scores about as well, or better. Do not use this model. "
    "Check the data with tfpivot check, then train for longer or on more text.",
)
# Rules of thumb, each with the least chrF that earns it.
BANDS = {
    0: Verdict(
        "bad",
        "Not usable yet",
        "Most translations share little with a correct one, even where they read well. Do not "
        "rely on them. More text or longer training may help.",
    ),
    30: Verdict(
        "weak",
        "Shows the topic only",
        "Expect the subject of a sentence to come through, with many details wrong or missing. "
        "That may do for sorting or searching. Do not act on a translation or publish it.",
    ),
    45: Verdict(
        "weak",
        "Gives the gist",
        "Expect the main point of most sentences to come through, with frequent wrong words. "
        "Have someone who reads both languages check anything that matters.",
    ),
    60: Verdict(
        "good",
        "A useful first draft",
        "Most translations are close to a correct one, though some will still be wrong. Have "
        "someone who reads both languages check anything that you publish or act on.",
    ),
}


class Example(NamedTuple):
    source: str
    hypothesis: str
    reference: str | None
    round_trip: str | None
    chrf: float | None  # against the reference; without one, the round trip against the source


@dataclass
class Scores:
    model: dict[str, Any]
    margins: dict[str, float]
    copying: dict[str, Any]


@dataclass
class Assessment:
    outputs: Outputs
    verdict: Verdict
    caveats: list[str]
    scores: Scores | None
    round_trip_chrf: float | None
    symptoms: list[Symptom]
    examples: dict[str, list[Example]]


def assess(outputs: Outputs) -> Assessment:
    scores = None
    if outputs.references:
        language = outputs.direction[1]
        scores = Scores(
            metrics.score(outputs.hypotheses, outputs.references, language),
            metrics.margins(outputs.hypotheses, outputs.references, language),
            metrics.score(outputs.sources, outputs.references, language),
        )
    symptoms = find_symptoms(outputs.sources, outputs.hypotheses)
    return Assessment(
        outputs,
        _verdict(scores) if scores else UNMEASURED,
        _caveats(outputs, symptoms),
        scores,
        metrics.chrf(outputs.round_trips, outputs.sources) if outputs.round_trips else None,
        symptoms,
        _examples(outputs),
    )


def _verdict(scores: Scores) -> Verdict:
    """Judged by the low end of chrF's interval, so that a lucky small set does not flatter."""
    assured = scores.model["chrf"] - scores.margins["chrf"]
    if assured <= scores.copying["chrf"]:
        return NO_BETTER_THAN_COPYING
    return BANDS[max(least for least in BANDS if least <= assured)]


def _caveats(outputs: Outputs, symptoms: list[Symptom]) -> list[str]:
    caveats = []
    if outputs.split == "dev":
        caveats.append(
            "There is no parallel test set. These scores come from the dev set, which may have "
            "chosen the checkpoint, so new text will probably score a little lower."
        )
    if outputs.references and len(outputs.references) < FEW_SENTENCES:
        caveats.append(f"With fewer than {FEW_SENTENCES} sentences scored, this is a rough guess.")
    if outputs.references and sacrebleu_tokeniser(outputs.direction[1]) != "13a":
        caveats.append(
            "BLEU counts characters in this language, so neither score compares with other "
            "languages'. The verdict may be too harsh or too kind."
        )
    return caveats + [
        f"Warning sign in {symptom.share:.0%} of translations: {symptom.description.lower()}."
        for symptom in symptoms
        if symptom.share >= COMMON_SYMPTOM
    ]


def _examples(outputs: Outputs) -> dict[str, list[Example]]:
    count = len(outputs.sources)
    closeness = None
    if outputs.references:
        closeness = metrics.sentence_chrf(outputs.hypotheses, outputs.references)
    elif outputs.round_trips:
        closeness = metrics.sentence_chrf(outputs.round_trips, outputs.sources)

    def example(index: int) -> Example:
        return Example(
            outputs.sources[index],
            outputs.hypotheses[index],
            outputs.references[index] if outputs.references else None,
            outputs.round_trips[index] if outputs.round_trips else None,
            closeness[index] if closeness else None,
        )

    size = min(EXAMPLES_PER_GROUP, count // 3)
    if closeness is None or size == 0:
        spread = np.linspace(0, count - 1, min(count, 2 * EXAMPLES_PER_GROUP), dtype=int)
        return {"Sample": [example(index) for index in spread]}
    ranked = np.argsort(closeness, kind="stable")
    middle = (count - size) // 2
    groups = {
        "Typical": ranked[middle : middle + size],
        "Best": ranked[::-1][:size],
        "Worst": ranked[:size],
    }
    return {name: [example(index) for index in indices] for name, indices in groups.items()}
