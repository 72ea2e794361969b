"""The folder of a run, and the rules that keep what is in it safe. No TensorFlow."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from tfpivot.config import Config
from tfpivot.config.file import dump_config
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.run.digests import content_digest, text_digest, training_files
from tfpivot.run.identity import Identity

ANY_CONTENT = "any"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.identity = path / "run.json"
        self.config = path / "config.yaml"
        self.vocabulary = path / "vocabulary.json"
        self.checkpoint = path / "checkpoint.npz"
        self.seen = path / "seen.npz"
        self.inherited = path / "seen-before.npz"
        self.features = path / "features.npz"
        self.plan = path / "plan.json"
        self.records = path / "records"
        self.lexicon = path / "lexicon.tsv"
        self.lexicon_cache = path / "lexicon.json"
        self.tensorboard = path / "tensorboard"
        self.exports = path / "export"
        self.calibration = path / "calibration.json"
        self.export_settings = path / "export_settings.json"
        self.metrics = path / "metrics.json"
        self.report = path / "report.html"

    @classmethod
    def trained(cls, path: Path) -> "RunFolder":
        run = cls(path)
        if not (run.identity.is_file() and run.checkpoint.is_file()):
            raise UserError(
                f"{path} is not a run with a checkpoint; name a folder that `train --out` wrote"
            )
        Identity.read(run.identity)
        return run

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(
                f"another trainer is using {self.path}; wait for it, or choose another --out"
            ) from None
        with lock:
            yield

    def stored_identity(self) -> Identity | None:
        return Identity.read(self.identity) if self.identity.exists() else None

    @contextmanager
    def beginning(self, identity: Identity, config: Config) -> Iterator[None]:
        """Takes a folder with no checkpoint. An attempt that ends with none records what it has
        left, so that the next can tell those files from the user's."""
        before = self.stored_identity()
        self._guard(before.written if before else {}, training_files(config.data))
        stale = [self.inherited]
        if not before or (before.settings, before.data) != (identity.settings, identity.data):
            stale += [self.vocabulary, self.lexicon, self.lexicon_cache]
        for path in stale:
            path.unlink(missing_ok=True)
        shutil.rmtree(self.tensorboard, ignore_errors=True)

        # If the process is killed, any of these may be its own.
        identity.written = {path.name: ANY_CONTENT for path in self._contents()}
        identity.written[self.config.name] = text_digest(dump_config(config))
        self.describe(identity, config)
        try:
            yield
        finally:
            if not self.checkpoint.exists():
                with suppress(OSError):  # the disk may be full
                    identity.written = {p.name: _mark(p) for p in self._contents() if p.exists()}
                    identity.write(self.identity)

    def describe(self, identity: Identity, config: Config) -> None:
        identity.write(self.identity)
        write_text(self.config, dump_config(config))

    def _contents(self) -> list[Path]:
        return [path for path in vars(self).values() if path not in (self.path, self.identity)]

    def _guard(self, written: dict[str, str] | None, inputs: list[Path]) -> None:
        for path in filter(Path.exists, self._contents()):
            mark = ANY_CONTENT if written is None else written.get(path.name)
            is_input = any(file.resolve().is_relative_to(path.resolve()) for file in inputs)
            if is_input or (mark != ANY_CONTENT and mark != _mark(path)):
                raise UserError(
                    f"{path} is no run's file and would be overwritten; "
                    "move it, or choose another --out"
                )


def _mark(path: Path) -> str:
    return "folder" if path.is_dir() else content_digest(path)
