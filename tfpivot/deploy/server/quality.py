"""How good a served version was measured to be."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.versions import Manifest, read_manifest
from tfpivot.errors import UserError


def measured_quality(
    version: Path, manifest: Manifest, direction: Direction
) -> dict[str, Any] | None:
    """The run's scores if they are this version's, or else those taken when it was exported."""
    metrics = _run_metrics(version, manifest)
    for split, directions in (
        ("test", metrics.get("test")),
        ("dev", metrics.get("dev")),
        ("dev", manifest.details.get("quality")),
    ):
        if scores := (directions or {}).get(signature_name(direction)):
            shown = ("chrf", "bleu", "sentences", "verdict")
            return {"split": split} | {name: scores.get(name) for name in shown}
    return None


def _run_metrics(version: Path, manifest: Manifest) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError, UserError):
        version = version.resolve()
        metrics = json.loads((version.parent.parent / "metrics.json").read_bytes())
        scored = version.with_name(metrics["export"])
        if scored == version or _same_model(read_manifest(scored), manifest):
            return metrics
    return {}


def _same_model(first: Manifest, second: Manifest) -> bool:
    """A new memory or glossary leaves the scores standing: they are taken without memory."""
    return "weights" in first.details and all(
        first.details.get(key) == second.details.get(key) for key in ("weights", "decoding")
    )
