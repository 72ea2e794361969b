"""A folder of photos to a features file, computing only the vectors that are missing."""

import functools
import hashlib
import logging
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import numpy as np
from tqdm import tqdm

from tfpivot.corpus.image_features import (
    ImageFeatures,
    Origin,
    load_features,
    load_origin,
    picture_names,
    save_features,
)
from tfpivot.data.backbones import DEFAULT_BACKBONE, load_backbone
from tfpivot.data.photos import open_photo
from tfpivot.errors import UserError

BATCH_SIZE = 16
PHOTOS_PER_PART = 256  # the most work that a kill can lose

log = logging.getLogger(__name__)


def extract_features(images: Path, out: Path, backbone: str = DEFAULT_BACKBONE) -> ImageFeatures:
    """Bring `out` up to date with the photos under `images`, and return what it then holds."""
    if not images.is_dir():
        raise UserError(f"{images}: not a folder. Name the folder that holds the photos.")
    if out.suffix != ".npz" or out.is_dir():
        raise UserError(f"{out}: the features go into one file. Give a file name ending in .npz.")
    digests = _digests(images)
    parts = out.with_name(f".{out.name}.parts")
    with _sole_writer(out):
        previous, known = _read_own(out, backbone) if out.exists() else ({}, {})
        if previous and not (previous.keys() & digests.keys() or known.keys() & digests.values()):
            raise UserError(
                f"{out} holds the features of other photos than those in {images}. "
                "Write to another file, or delete this one."
            )
        parts_of_backbone = parts / hashlib.sha256(backbone.encode()).hexdigest()[:16]
        for part in parts_of_backbone.glob("*.npz"):
            known |= _read_own(part, backbone)[1]
        missing = {name: digest for name, digest in digests.items() if digest not in known}
        known |= _compute(images, missing, backbone, parts_of_backbone)

        current = {name: digest for name, digest in digests.items() if digest in known}
        if not current:
            raise UserError(f"{images}: holds no readable JPEG, PNG or WebP photo.")
        features = ImageFeatures(list(current), np.stack([known[key] for key in current.values()]))
        if current != previous:
            save_features(out, features, Origin(backbone, list(current.values())))
        shutil.rmtree(parts, ignore_errors=True)
    return features


@contextmanager
def _sole_writer(out: Path) -> Iterator[None]:
    out.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out.with_name(f".{out.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        log.info("Waiting for another process that is writing %s", out)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _digests(images: Path) -> dict[str, str]:
    """Photos are known by their bytes, so copying or renaming them costs no new extraction."""
    digests = {}
    for name in tqdm(picture_names(images), "Checking photos", unit="photo", delay=2, leave=False):
        try:
            with (images / name).open("rb") as file:
                digests[name] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            log.warning("Skipped %s: %s.", images / name, error.strerror)
    return digests


def _read_own(path: Path, backbone: str) -> tuple[dict[str, str], dict[str, np.ndarray]]:
    """The digests by name and the vectors by digest of a file that we may replace."""
    cure = "Write to another file, or delete this one."
    try:
        origin = load_origin(path)
    except UserError as error:
        raise UserError(f"{path} exists and cannot be read as features. {cure}") from error
    if origin is None:
        raise UserError(f"{path} exists and was not written by tfpivot. {cure}")
    if origin.backbone != backbone:
        raise UserError(f"{path} holds features from {origin.backbone}, not {backbone}. {cure}")
    features = load_features(path)
    return (
        dict(zip(features.names, origin.digests, strict=True)),
        dict(zip(origin.digests, features.vectors, strict=True)),
    )


def _compute(
    images: Path, digests: dict[str, str], backbone: str, parts: Path
) -> dict[str, np.ndarray]:
    """Vectors by digest. They are saved under `parts` as they come, for a later run to pick up."""
    network = functools.cache(lambda: load_backbone(backbone))  # not until a photo needs it
    vectors: dict[str, np.ndarray] = {}
    with tqdm(total=len(digests), desc="Features", unit="photo", delay=1) as progress:
        for part in _chunks(list(digests), PHOTOS_PER_PART):
            names: list[str] = []
            rows: list[np.ndarray] = []
            for batch in _chunks(part, BATCH_SIZE):
                pixels = []
                for name in batch:
                    try:
                        photo = open_photo(images / name)
                    except UserError as error:
                        progress.clear()
                        log.warning("Skipped %s", error)
                        continue
                    pixels.append(network().fit(photo))
                    names.append(name)
                if pixels:
                    rows.extend(network().encode(np.stack(pixels)))
                progress.update(len(batch))
            if names:
                origin = Origin(backbone, [digests[name] for name in names])
                features = ImageFeatures(names, np.stack(rows))
                save_features(parts / f"{uuid.uuid4().hex}.npz", features, origin)
                vectors.update(zip(origin.digests, rows, strict=True))
    return vectors


def _chunks(names: list[str], size: int) -> Iterator[list[str]]:
    return (names[start : start + size] for start in range(0, len(names), size))
