"""Scoring an exported model on a parallel set, alone or against another model."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tfpivot.corpus.contents import Direction
from tfpivot.corpus.load import read_pairs
from tfpivot.deploy.translator import Translation, Translator, choose_direction, open_translator
from tfpivot.errors import UserError
from tfpivot.scoring import metrics

log = logging.getLogger(__name__)

SIGNIFICANCE_LEVEL = 0.05
SENTENCES_PER_UPDATE = 512


def evaluate(
    model: str | Path,
    direction: Direction,
    files: Sequence[str | Path],
    *,
    compare: str | Path | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """`metrics.score`'s keys, with "model", "margins" (95%) and the count of "refused" sentences.

    `files` is one parallel file, or two aligned ones with the source first. With `compare`, the
    key "comparison" holds the same for that model, and the "p_values" of the differences.
    """
    pairs = read_pairs([Path(file) for file in files], direction, encoding=encoding)
    sources, references = [source for source, _ in pairs], [reference for _, reference in pairs]
    models = [model] if compare is None else [model, compare]
    results, hypotheses = [], []
    with ExitStack() as stack:
        # Both are opened first, so that a mistake in the second is not found after a long wait.
        translators = [_open(name, direction, stack) for name in models]
        for name, translator in zip(models, translators, strict=True):
            translations = _translate(translator, sources, direction)
            hypotheses.append([translation.text for translation in translations])
            results.append(
                {
                    "model": str(name),
                    **metrics.score(hypotheses[-1], references, direction[1]),
                    "margins": metrics.margins(hypotheses[-1], references, direction[1]),
                    "refused": _count_refusals(name, translations),
                }
            )
    if compare is None:
        return results[0]
    p_values = metrics.paired_test(hypotheses[0], hypotheses[1], references, direction[1])
    return {**results[0], "comparison": {**results[1], "p_values": p_values}}


def describe(result: dict[str, Any]) -> str:
    """`evaluate`'s result for a person to read."""
    lines = _score_lines(result)
    if other := result.get("comparison"):
        lines += ["", *_score_lines(other), "", "First minus second (paired bootstrap)"]
        for key, p_value in other["p_values"].items():
            reading = "significant" if p_value < SIGNIFICANCE_LEVEL else "could be chance"
            lines.append(
                f"  {metrics.METRIC_NAMES[key]:<16} {result[key] - other[key]:+7.2f}"
                f"  p = {p_value:.3f}, {reading}"
            )
    return "\n".join([*lines, "", "± is a 95% bootstrap interval."])


def _score_lines(result: dict[str, Any]) -> list[str]:
    refused = f", {result['refused']:,} refused and scored as empty" if result["refused"] else ""
    lines = [f"{result['model']}: {result['sentences']:,} sentences{refused}"]
    for key, name in metrics.METRIC_NAMES.items():
        margin = f"± {result['margins'][key]:.2f}" if key in result["margins"] else ""
        lines.append(f"  {name:<16} {result[key]:7.2f} {margin:<8} {result['signatures'][key]}")
    return lines


def _open(model: str | Path, direction: Direction, stack: ExitStack) -> Translator:
    translator = stack.enter_context(open_translator(model))
    try:
        choose_direction(translator.directions, *direction)
    except UserError as error:
        raise UserError(f"{model}: {error}") from None
    return translator


def _translate(
    translator: Translator, sources: list[str], direction: Direction
) -> list[Translation]:
    translations: list[Translation] = []
    with tqdm(total=len(sources), unit="sentence", leave=False, disable=None) as progress:
        for start in range(0, len(sources), SENTENCES_PER_UPDATE):
            part = sources[start : start + SENTENCES_PER_UPDATE]
            translations += translator.translate(part, direction)
            progress.update(len(part))
    return translations


def _count_refusals(model: str | Path, translations: list[Translation]) -> int:
    refusals = [(number, t.refusal) for number, t in enumerate(translations, 1) if t.refusal]
    for number, reason in refusals:
        log.warning("%s: pair %d is scored as an empty translation: %s", model, number, reason)
    return len(refusals)
