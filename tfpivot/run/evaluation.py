"""Scoring an exported model on a parallel set, alone or against another model."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from tfpivot.corpus.contents import Direction
from tfpivot.corpus.load import read_pairs
from tfpivot.corpus.seen import SentenceSet
from tfpivot.deploy.translation import Translation
from tfpivot.deploy.translator import Translator, choose_direction, is_remote, open_translator
from tfpivot.deploy.versions import read_manifest, resolve_version
from tfpivot.errors import UserError
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import seen_by
from tfpivot.scoring import metrics
from tfpivot.scoring.outputs import Outputs, describe_counts
from tfpivot.training.checkpoint import Checkpoint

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
    """`metrics.score`'s keys, with "model", "margins" (95%), "warnings" and counts: "refused" and
    "flagged" sentences are scored, and those "seen" in training or "from_memory" are left out.

    `files` is one parallel file, or two aligned ones with the source first. With `compare`, the
    key "comparison" holds the same for that model, and the "p_values" of the differences. What is
    left out for one model is left out for both.
    """
    pairs = read_pairs([Path(file) for file in files], direction, encoding=encoding)
    models = [model] if compare is None else [model, compare]
    with ExitStack() as stack:
        # Both are opened first, so that a mistake in the second is not found after a long wait.
        translators = [_open(name, direction, stack) for name in models]
        known = [_seen_by(name) for name in models]
        seen = np.any([sentences.meets(direction, pairs) for sentences, _ in known], axis=0)
        unseen = list(compress(pairs, ~seen))
        sources, references = [pair[0] for pair in unseen], [pair[1] for pair in unseen]
        found = [
            Outputs(direction, "test", sources, _translate(one, sources, direction), references)
            for one in translators
        ]
    remembered = np.any([outputs.remembered() for outputs in found], axis=0).tolist()
    found = [outputs.without(remembered) for outputs in found]
    if not (references := found[0].references or []):
        raise UserError(
            f"none of the {len(pairs):,} pairs can be scored: {seen.sum():,} were seen in training "
            f"and {sum(remembered):,} are answered from the memory. Give pairs that are new"
        )
    results: list[dict[str, Any]] = []
    for name, outputs, (_, warnings) in zip(models, found, known, strict=True):
        _log_refusals(name, outputs)
        results.append(
            {
                "model": str(name),
                **metrics.score(outputs.hypotheses, references, direction[1]),
                "margins": metrics.margins(outputs.hypotheses, references, direction[1]),
                **outputs.counts(),
                "seen": int(seen.sum()),
                "warnings": warnings,
            }
        )
    if compare is None:
        return results[0]
    first, second = (outputs.hypotheses for outputs in found)
    p_values = metrics.paired_test(first, second, references, direction[1])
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
    lines = [f"{result['model']}: {describe_counts(result)}"]
    for key, name in metrics.METRIC_NAMES.items():
        margin = f"± {result['margins'][key]:.2f}" if key in result["margins"] else ""
        lines.append(f"  {name:<16} {result[key]:7.2f} {margin:<8} {result['signatures'][key]}")
    return lines + [f"  warning: {warning}" for warning in result["warnings"]]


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


def _log_refusals(model: str | Path, outputs: Outputs) -> None:
    for place in outputs.refused:
        source, reason = outputs.sources[place], outputs.translations[place].refusal
        log.warning("%s refused %.40r, which is scored as empty: %s", model, source, reason)


def _seen_by(model: str | Path) -> tuple[SentenceSet, list[str]]:
    """The sentences that its weights were trained on, and warnings where those are not known."""
    if not is_remote(model):
        version = resolve_version(model)
        for path in (version.absolute(), version.resolve()):  # either may lead through a link
            run = RunFolder(path.parent.parent)
            if path.parent == run.exports and run.identity.is_file():
                seen = seen_by(run)
                return seen.sentences, seen.warnings() + _warnings_of_age(version, run)
    return SentenceSet(), [
        f"it is not known which sentences {model} was trained on: only its run's folder records "
        "that. Any of them in this set make its score too high"
    ]


def _warnings_of_age(version: Path, run: RunFolder) -> list[str]:
    from tfpivot.run.exporting import weights_digest

    if run.checkpoint.is_file():
        details, checkpoint = read_manifest(version).details, Checkpoint.read(run.checkpoint)
        if details.get("step") == checkpoint.position.step:
            digest = weights_digest(checkpoint.groups["weights"])
            if details.get("weights", digest) == digest:  # the first release stored none
                return []
    return [
        f"{version} does not have the weights of its run's checkpoint. If the run was begun "
        "again on other data, this version may have seen sentences that are scored here"
    ]
