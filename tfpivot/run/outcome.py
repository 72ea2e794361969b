"""Scoring a finished run through its export: metrics.json and report.html."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction, signature_name
from tfpivot.deploy.translator import Translator, open_translator
from tfpivot.files import write_text
from tfpivot.run.run_folder import RunFolder
from tfpivot.scoring.findings import Findings, Outputs
from tfpivot.scoring.metrics import score
from tfpivot.scoring.report import write_report
from tfpivot.training.method import Insights, fixed_sample
from tfpivot.training.position import Position

FORMAT = 1
UNPAIRED_SENTENCES = 300


def write_outcome(
    run: RunFolder,
    version: Path,
    config: Config,
    corpus: Corpus,
    data_summary: list[str],
    position: Position,
    insights: Insights,
) -> dict[str, Any]:
    minutes = position.seconds / 60
    metrics: dict[str, Any] = {"format": FORMAT, "method": config.method, "export": version.name}
    metrics |= {"steps": position.step, "minutes": minutes, "test": {}, "dev": {}}
    shown = []
    with open_translator(version) as translator:
        for direction in config.directions:
            outputs = _paired_outputs(translator, corpus, direction)
            for one in outputs:
                assert one.references
                metrics[one.split][signature_name(direction)] = score(
                    one.hypotheses, one.references, direction[1]
                )
            shown.append(
                outputs[0] if outputs else _unpaired_outputs(translator, corpus, direction)
            )
    metrics |= insights.metrics
    metrics["stages"] = [asdict(result) for result in position.results]
    metrics["history"] = [asdict(measurement) for measurement in position.history]
    write_text(run.metrics, json.dumps(metrics, indent=2) + "\n")
    findings = Findings(
        config.method,
        config.directions,
        minutes,
        data_summary,
        shown,
        position.history,
        position.results,
        insights.space,
        insights.words,
    )
    write_report(run.report, findings)
    return metrics


def _paired_outputs(translator: Translator, corpus: Corpus, direction: Direction) -> list[Outputs]:
    found = []
    for split in ("test", "dev"):
        if pairs := getattr(corpus, split).pairs(direction):
            sources, references = map(list, zip(*pairs, strict=True))
            found.append(
                Outputs(
                    direction, split, sources, _texts(translator, sources, direction), references
                )
            )
    return found


def _unpaired_outputs(translator: Translator, corpus: Corpus, direction: Direction) -> Outputs:
    source, target = direction
    held_out = [caption.text for caption in corpus.dev_captions.get(source, [])]
    held_out = held_out or corpus.dev.sentences(source) or corpus.training_text(source)
    sources = fixed_sample(held_out, UNPAIRED_SENTENCES)
    outputs = Outputs(direction, "unpaired", sources, _texts(translator, sources, direction))
    if (target, source) in translator.directions:
        outputs.round_trips = _texts(translator, outputs.hypotheses, (target, source))
    return outputs


def _texts(translator: Translator, sources: list[str], direction: Direction) -> list[str]:
    return [translation.text for translation in translator.translate(sources, direction)]
