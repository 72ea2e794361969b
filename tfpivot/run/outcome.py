"""Scoring a finished run through its export: metrics.json and report.html."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tfpivot.corpus.contents import Bitexts, Corpus, Direction, signature_name
from tfpivot.corpus.image_features import ImageFeatures
from tfpivot.deploy.translator import Translator, open_translator
from tfpivot.files import write_text
from tfpivot.run.opening import Opened
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import Seen
from tfpivot.scoring.assessment import Assessment
from tfpivot.scoring.findings import Findings
from tfpivot.scoring.metrics import score
from tfpivot.scoring.outputs import Outputs, Split
from tfpivot.scoring.report import write_report
from tfpivot.scoring.signs import PictureCheck
from tfpivot.training.method import Insights, fixed_sample
from tfpivot.training.position import Position

FORMAT = 1
UNPAIRED_SENTENCES = 500


def write_outcome(
    opened: Opened,
    version: Path,
    position: Position,
    insights: Insights,
    features: ImageFeatures | None,
) -> dict[str, Any]:
    run, config, corpus = opened.run, opened.config, opened.corpus
    minutes = position.seconds / 60
    warnings = Seen(opened.seen, opened.identity.unrecorded).warnings()
    metrics: dict[str, Any] = {"format": FORMAT, "method": config.method, "export": version.name}
    metrics |= {"steps": position.step, "minutes": minutes, "test": {}, "dev": {}, "unpaired": {}}
    assessments, pictures = [], PictureCheck(corpus, features) if features else None
    with open_translator(version) as translator:
        for direction in config.directions:
            name = signature_name(direction)
            found = _paired_outputs(translator, corpus, direction)
            shown, *others = found or [_unpaired_outputs(translator, corpus, direction)]
            if pictures and shown.split == "unpaired":
                shown.picture_match = pictures.match(direction, shown.sources, shown.hypotheses)
            if shown.sources:
                assessments.append(Assessment(shown))
                metrics[shown.split if found else "unpaired"][name] = assessments[-1].as_json()
            for one in others:
                scores = score(one.hypotheses, one.references or [], direction[1])
                metrics[one.split][name] = scores | one.counts()
    metrics |= {"unscored": opened.inspection.as_json()["unscored"], "warnings": warnings}
    metrics |= insights.metrics
    metrics["stages"] = [asdict(result) for result in position.results]
    metrics["history"] = [asdict(measurement) for measurement in position.history]
    write_text(run.metrics, json.dumps(metrics, indent=2) + "\n")
    findings = Findings(
        config.method,
        config.directions,
        minutes,
        opened.inspection.summary_lines(),
        assessments,
        position.history,
        position.results,
        insights.space,
        insights.words,
        _plan_lines(run),
        warnings,
    )
    write_report(run.report, findings)
    return metrics


def _plan_lines(run: RunFolder) -> list[str]:
    return json.loads(run.plan.read_bytes())["lines"] if run.plan.exists() else []


def _paired_outputs(translator: Translator, corpus: Corpus, direction: Direction) -> list[Outputs]:
    """The test set's and then the dev set's, if they have anything to score."""
    found = []
    splits: dict[Split, Bitexts] = {"test": corpus.test, "dev": corpus.dev}
    for split, bitexts in splits.items():
        pairs = bitexts.pairs(direction)
        sources, references = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        translations = translator.translate(sources, direction)
        outputs = Outputs(direction, split, sources, translations, references)
        found.append(outputs.without(outputs.remembered()))
    return [outputs for outputs in found if outputs.sources]


def _unpaired_outputs(translator: Translator, corpus: Corpus, direction: Direction) -> Outputs:
    source, target = direction
    held_out = [caption.text for caption in corpus.dev_captions.get(source, [])]
    held_out = held_out or corpus.dev.sentences(source)
    sources = fixed_sample(held_out or corpus.training_text(source), UNPAIRED_SENTENCES)
    translations = translator.translate(sources, direction)
    outputs = Outputs(direction, "unpaired" if held_out else "training", sources, translations)
    if held_out and (target, source) in translator.directions:
        outputs.round_trips = translator.translate(outputs.hypotheses, (target, source))
    return outputs.without(outputs.remembered())
