"""Pictures' names and vectors: what a folder of photos or a features `.npz` holds."""

import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from tfpivot.errors import UserError
from tfpivot.files import replacing

FORMAT_VERSION = 1
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")

_CURE = (
    "Save it with numpy.savez(path, names=[one string a picture], features=[one row a picture])."
)


@dataclass
class ImageFeatures:
    names: list[str]
    vectors: np.ndarray  # float32 [pictures, width]


@dataclass
class Origin:
    """What made the vectors of a file that tfpivot wrote. A user's own file has none."""

    backbone: str
    digests: list[str]  # of each photo's bytes, in the order of the names


def picture_names(images: Path) -> list[str]:
    """The photos under a folder, as sorted relative paths, or a features file's names in order."""
    if images.is_dir():
        return sorted(path.relative_to(images).as_posix() for path in _photos(images, frozenset()))
    with _opened(images) as archive:
        return _names(archive, images)


def load_features(path: Path) -> ImageFeatures:
    with _opened(path) as archive:
        names = _names(archive, path)
        stored = _array(archive, "features", path)
    if stored.ndim != 2 or stored.shape[1] == 0 or stored.dtype.kind not in "fiub":
        raise UserError(
            f"{path}: `features` must be a table of numbers, but it is {stored.dtype} "
            f"of shape {stored.shape}. {_CURE}"
        )
    if len(stored) != len(names):
        raise UserError(f"{path}: {len(names)} names but {len(stored)} rows of features. {_CURE}")
    with np.errstate(over="ignore"):
        vectors = stored.astype(np.float32, copy=False)
    broken = np.flatnonzero(~np.isfinite(vectors).all(axis=1))
    if len(broken):
        raise UserError(
            f"{path}: NaN or infinity (as float32) in {len(broken)} of {len(names)} vectors, "
            f"first in that of {names[broken[0]]!r}. Compute them again, or leave them out."
        )
    return ImageFeatures(names, vectors)


def load_origin(path: Path) -> Origin | None:
    with _opened(path) as archive:
        if "tfpivot_format" not in archive:
            return None
        return Origin(
            str(_array(archive, "backbone", path)), _array(archive, "digests", path).tolist()
        )


def save_features(path: Path, features: ImageFeatures, origin: Origin) -> None:
    with replacing(path) as file:
        np.savez(
            file,
            names=np.array(features.names, dtype=str),
            features=features.vectors,
            tfpivot_format=FORMAT_VERSION,
            backbone=origin.backbone,
            digests=np.array(origin.digests, dtype=str),
        )


def _photos(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in visible:
        if entry.is_dir():
            yield from _photos(Path(entry.path), ancestors | {real})
        elif entry.name.lower().endswith(PHOTO_SUFFIXES):
            yield Path(entry.path)


@contextmanager
def _opened(path: Path) -> Iterator[NpzFile]:
    if not path.is_file():
        raise UserError(f"{path}: no such features file or folder of photos. Check the path.")
    with path.open("rb") as file:
        try:
            archive = NpzFile(file, allow_pickle=False)
        except zipfile.BadZipFile as error:
            raise UserError(f"{path}: not a complete .npz file. {_CURE}") from error
        with archive:
            if "tfpivot_format" in archive:
                version = _array(archive, "tfpivot_format", path).tolist()
                if version != FORMAT_VERSION:
                    raise UserError(
                        f"{path}: features format {version}, but this tfpivot reads format "
                        f"{FORMAT_VERSION}. Upgrade tfpivot, or extract the features again."
                    )
            yield archive


def _array(archive: NpzFile, key: str, path: Path) -> np.ndarray:
    if key not in archive:
        held = ", ".join(archive.files[:10]) or "nothing"
        raise UserError(f"{path}: no `{key}` array; it holds {held}. {_CURE}")
    try:
        return np.asarray(archive[key])
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        if "allow_pickle" in str(error):
            raise UserError(
                f"{path}: `{key}` holds pickled Python objects, which are never loaded. Save it "
                "again with names.astype(str) and features.astype('float32')."
            ) from error
        raise UserError(f"{path}: `{key}` is damaged ({error}). Make the file again.") from error


def _names(archive: NpzFile, path: Path) -> list[str]:
    stored = _array(archive, "names", path)
    if stored.size == 0:
        raise UserError(f"{path}: holds no pictures. {_CURE}")
    if stored.ndim != 1 or stored.dtype.kind not in "USiu":
        raise UserError(
            f"{path}: `names` must be a list of strings, but it is {stored.dtype} "
            f"of shape {stored.shape}. {_CURE}"
        )
    names = [
        os.fsdecode(name) if isinstance(name, bytes) else str(name) for name in stored.tolist()
    ]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UserError(f"{path}: the name {name!r} occurs {count} times. Keep one row a picture.")
    return names
