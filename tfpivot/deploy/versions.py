"""Finding exports on disk. Needs no TensorFlow, so that a wrong path is answered at once."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.errors import UserError

MANIFEST = Path("assets.extra", "tfpivot.json")
MANIFEST_FORMAT = 1
EXPORT_AGAIN = "Export the run again with `tfpivot export`."


class Manifest(NamedTuple):
    directions: list[Direction]
    details: dict[str, Any]


def numbered_folders(export_root: Path) -> dict[int, Path]:
    """What TF Serving takes for versions."""
    if not export_root.is_dir():
        return {}
    return {int(path.name): path for path in export_root.iterdir() if is_number(path.name)}


def is_number(name: str) -> bool:
    return name.isascii() and name.isdigit()


def is_saved_model(folder: Path) -> bool:
    return (folder / "saved_model.pb").is_file()


def versions_newest_first(export_root: Path) -> list[Path]:
    folders = sorted(numbered_folders(export_root).items(), reverse=True)
    return [folder for _, folder in folders if is_saved_model(folder)]


def latest_version(export_root: Path) -> Path | None:
    return next(iter(versions_newest_first(export_root)), None)


def resolve_version(model: str | Path) -> Path:
    """The version folder that MODEL means: itself, or the newest of a run or of its export/."""
    path = Path(model)
    if not path.is_dir():
        raise UserError(f"{path}: no such folder. Name a run, its export/ folder or one version.")
    if is_saved_model(path):
        return path
    version = latest_version(path / "export") or latest_version(path)
    if version is not None:
        return version
    if (path / "config.yaml").is_file():
        raise UserError(
            f"{path} has no export yet. Let the training finish, or run `tfpivot export {path}`."
        )
    raise UserError(f"{path} holds no model. Name a run, its export/ folder or one version.")


def read_manifest(version: Path) -> Manifest:
    return _read(version)[0]


def verified_manifest(version: Path) -> Manifest:
    """The manifest, once every file has been found to match its checksum."""
    manifest, checksums = _read(version)
    for name, expected in checksums.items():
        if not (version / name).is_file():
            raise UserError(f"{version} does not load: {name} is missing. {EXPORT_AGAIN}")
        if checksum(version / name) != expected:
            raise UserError(
                f"{version} does not load: {name} is damaged (its checksum is wrong). "
                f"{EXPORT_AGAIN}"
            )
    return manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(version: Path) -> tuple[Manifest, dict[str, str]]:
    path = version / MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != MANIFEST_FORMAT:
            raise UserError(
                f"{path} has format {stored['format']}, and this tfpivot reads format "
                f"{MANIFEST_FORMAT}. Upgrade tfpivot."
            )
        manifest = Manifest([(a, b) for a, b in stored["directions"]], stored["details"])
        return manifest, dict(stored.get("sha256", {}))  # the first exports have no checksums
    except FileNotFoundError:
        raise UserError(
            f"{path} is missing, so this is no whole tfpivot export. {EXPORT_AGAIN}"
        ) from None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged. {EXPORT_AGAIN}") from None
