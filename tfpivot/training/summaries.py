"""What a person sees of training: TensorBoard, and lines on standard error."""

import logging
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorboard.plugins import projector

from tfpivot.files import replacing, write_text
from tfpivot.scoring.findings import SharedSpace
from tfpivot.training.stage import Validation

log = logging.getLogger(__name__)

REPORT_SECONDS = 15


class Summaries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer = tf.summary.create_file_writer(str(folder))
        self._pending: dict[str, list[float]] = defaultdict(list)
        self._reported = time.monotonic()
        self._tokens, self._busy, self._waiting = 0, 0.0, 0.0

    def add_step(self, values: dict[str, float], tokens: int, busy: float, waiting: float) -> None:
        for name, value in values.items():
            self._pending[name].append(value)
        self._tokens += tokens
        self._busy += busy
        self._waiting += waiting

    def due(self) -> bool:
        return time.monotonic() - self._reported > REPORT_SECONDS

    def report_steps(self, step: int, where: str) -> dict[str, float]:
        """Writes and returns the means since the last report."""
        self._reported = time.monotonic()
        if not self._pending:
            return {}
        values = {name: float(np.mean(values)) for name, values in self._pending.items()}
        seconds = self._busy + self._waiting
        values["speed/tokens_per_second"] = self._tokens / seconds
        values["speed/share_waiting_for_input"] = self._waiting / seconds
        self._pending.clear()
        self._tokens, self._busy, self._waiting = 0, 0.0, 0.0
        self._write(step, values, {})
        losses = "".join(f", {k[5:]} {v:.3g}" for k, v in values.items() if k.startswith("loss/"))
        log.info("%s%s, %d tokens/s", where, losses, values["speed/tokens_per_second"])
        return values

    def report_validation(self, step: int, validation: Validation, title: str) -> None:
        self._write(step, validation.values, validation.samples)
        log.info("%s: %s", title, ", ".join(f"{k} {v:.3g}" for k, v in validation.values.items()))

    def project(self, space: SharedSpace) -> None:
        with replacing(self._folder / "space.tsv") as file:
            np.savetxt(file, space.vectors, "%.4f", "\t")
        rows = [
            f"{kind}: {label}\t{kind}\n"
            for kind, label in zip(space.kinds, space.labels, strict=True)
        ]
        write_text(self._folder / "space-labels.tsv", "".join(["label\tkind\n", *rows]))
        config = projector.ProjectorConfig()
        config.embeddings.add(
            tensor_name="shared space", tensor_path="space.tsv", metadata_path="space-labels.tsv"
        )
        projector.visualize_embeddings(str(self._folder), config)

    def close(self) -> None:
        self._writer.close()

    def _write(self, step: int, values: dict[str, float], samples: dict[str, list[str]]) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(name, value)
            for name, lines in samples.items():
                # Indented, because TensorBoard reads text as Markdown.
                tf.summary.text(name, "\n".join(f"    {line}" for line in lines))
        self._writer.flush()
