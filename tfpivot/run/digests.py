"""Digests of a run's training data. They go by content, so that files may move."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tfpivot.config.data import CaptionSource, DataConfig, ParallelSource, TextSource
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.image_features import picture_names

# Test sets and the glossary shape no weight, and may change.
TRAINING_ROLES = (
    *("captions", "dev_captions", "monolingual"),
    *("parallel", "dev", "dictionary", "memory"),
)
IMAGES = "data.images"
LENGTH = 12

Source = TextSource | CaptionSource | ParallelSource


def corpus_digests(data: DataConfig, corpus: Corpus) -> dict[str, str]:
    """Of the rows as they were cleaned, by role and language."""
    groups: dict[str, Any] = {}
    for name in ("captions", "dev_captions", "monolingual"):
        groups |= {f"{name} {language}": rows for language, rows in getattr(corpus, name).items()}
    for name in ("parallel", "dev", "dictionary"):
        groups |= {
            f"{name} {a}-{b}": rows for (a, b), rows in getattr(corpus, name).by_languages.items()
        }
    digests = {
        f"data.{name}": f"{len(rows)} rows, digest {_digest(rows)}" for name, rows in groups.items()
    }
    if data.images and data.images.is_dir():
        sizes = [(name, (data.images / name).stat().st_size) for name in picture_names(data.images)]
        digests[IMAGES] = f"{len(sizes)} photos, digest {_digest([data.backbone, *sizes])}"
    elif data.images:
        digests[IMAGES] = f"file {content_digest(data.images)}"
    return digests


def files_digest(data: DataConfig) -> str:
    """Of the files' bytes and how they are to be read. It outlasts a change in the cleaning."""
    contents = [content_digest(path) for path in training_files(data)]
    return _digest([*reading_options(data), *contents])


def reading_options(data: DataConfig) -> list[object]:
    options = [
        (role, source.model_dump(mode="json", exclude={"path", "paths"}, exclude_defaults=True))
        for role in TRAINING_ROLES
        for source in getattr(data, role)
    ]
    return [data.max_words, *options]


def training_files(data: DataConfig) -> list[Path]:
    """In the config's order. Captions may be a folder."""
    sources: list[Source] = [source for role in TRAINING_ROLES for source in getattr(data, role)]
    return [
        path
        for source in sources
        for path in (source.files if isinstance(source, ParallelSource) else [source.path])
    ]


def content_digest(path: Path) -> str:
    if path.is_dir():
        # A folder with a metadata file also holds the photos, which `data.images` answers for.
        files = sorted(filter(Path.is_file, list(path.glob("metadata.*")) or path.rglob("*")))
        return _digest((file.name, content_digest(file)) for file in files)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def _digest(rows: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps(row).encode())
    return digest.hexdigest()[:LENGTH]
