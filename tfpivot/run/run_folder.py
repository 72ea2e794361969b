"""The folder of a run, and the rules that keep what is in it safe. No TensorFlow."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from tfpivot.config import Config
from tfpivot.config.file import dump_config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.image_features import picture_names
from tfpivot.errors import UserError
from tfpivot.files import write_text

FORMAT = 2
FREE_TO_CHANGE = ("decoding.", "training.checkpoint_seconds")  # no weight depends on these
UNSTORED_IN_FORMAT_1 = {"vocabulary.fold_capitals": False, "training.optimiser": "adam"}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.identity = path / "run.json"
        self.config = path / "config.yaml"
        self.vocabulary = path / "vocabulary.json"
        self.checkpoint = path / "checkpoint.npz"
        self.features = path / "features.npz"
        self.plan = path / "plan.json"
        self.records = path / "records"
        self.lexicon = path / "lexicon.tsv"
        self.lexicon_cache = path / "lexicon.json"
        self.tensorboard = path / "tensorboard"
        self.exports = path / "export"
        self.metrics = path / "metrics.json"
        self.report = path / "report.html"

    @classmethod
    def trained(cls, path: Path) -> "RunFolder":
        run = cls(path)
        if not (run.identity.is_file() and run.checkpoint.is_file()):
            raise UserError(
                f"{path} is not a run with a checkpoint; name a folder that `train --out` wrote"
            )
        run._stored_identity()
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

    def open(self, config: Config, corpus: Corpus) -> None:
        """Starts the run, or checks that it is the one that `config` describes."""
        identity = {"settings": _settings(config), "data": _data_digests(config, corpus)}
        if not self.identity.exists():
            ours = [path for path in vars(self).values() if path != self.path and path.exists()]
            if ours:
                raise UserError(
                    f"{ours[0]} is no run's file and would be overwritten; choose another --out"
                )
        elif differences := _differences(self._stored_identity(), identity):
            if self.checkpoint.exists():
                raise UserError(
                    f"{self.path} was trained with other settings or data:\n  "
                    + "\n  ".join(differences)
                    + "\nNothing was changed. Undo these to resume, or choose another --out "
                    "(training.init_from starts it from this run's weights)."
                )
            for derived in (self.vocabulary, self.lexicon, self.lexicon_cache):
                derived.unlink(missing_ok=True)
            shutil.rmtree(self.tensorboard, ignore_errors=True)
        if not self.checkpoint.exists():
            write_text(self.identity, json.dumps({"format": FORMAT, **identity}, indent=2) + "\n")
        write_text(self.config, dump_config(config))

    def _stored_identity(self) -> dict[str, Any]:
        try:
            stored = json.loads(self.identity.read_bytes())
            newer = stored["format"] > FORMAT
            if stored["format"] == 1:
                stored["settings"] |= UNSTORED_IN_FORMAT_1
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self.identity} is not tfpivot's; choose another folder") from None
        if newer:
            raise UserError(f"{self.path} was written by a newer tfpivot; upgrade tfpivot")
        return stored


def _settings(config: Config) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, section in config.model_dump(mode="json", exclude={"data"}).items():
        if isinstance(section, dict):
            flat |= {f"{name}.{key}": value for key, value in section.items()}
        else:
            flat[name] = section
    return {name: value for name, value in flat.items() if not name.startswith(FREE_TO_CHANGE)}


def _data_digests(config: Config, corpus: Corpus) -> dict[str, str]:
    """By content, so that files may move. Test sets shape no weight and may change."""
    groups: dict[str, Any] = {}
    for name in ("captions", "dev_captions", "monolingual"):
        groups |= {f"{name} {language}": rows for language, rows in getattr(corpus, name).items()}
    for name in ("parallel", "dev", "dictionary"):
        groups |= {
            f"{name} {a}-{b}": rows for (a, b), rows in getattr(corpus, name).by_languages.items()
        }
    digests = {
        f"data.{name}": f"{len(rows)} rows, {_digest(rows)}" for name, rows in groups.items()
    }
    images = config.data.images
    if images and images.is_dir():
        sizes = [(name, (images / name).stat().st_size) for name in picture_names(images)]
        digests["data.images"] = f"{len(sizes)} photos, {_digest([config.data.backbone, *sizes])}"
    elif images:
        with images.open("rb") as file:
            digests["data.images"] = f"file {hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
    return digests


def _digest(rows: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps(row).encode())
    return f"digest {digest.hexdigest()[:12]}"


def _differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    # A setting that a later release adds has no earlier value to differ from.
    old = now["settings"] | before["settings"] | before["data"]
    new = now["settings"] | now["data"]
    return [
        f"{name}: was {old.get(name)}, now {new.get(name)}"
        for name in sorted(old | new)
        if old.get(name) != new.get(name)
    ]
