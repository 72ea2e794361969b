"""Finding exports on disk. Needs no TensorFlow, so that a wrong path is answered at once."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.errors import UserError

MANIFEST = Path("assets.extra", "tfpivot.json")
MANIFEST_FORMAT = 1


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


def latest_version(export_root: Path) -> Path | None:
    folders = sorted(numbered_folders(export_root).items(), reverse=True)
    return next((folder for _, folder in folders if is_saved_model(folder)), None)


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
    path = version / MANIFEST
    cure = "Export the run again with `tfpivot export`."
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != MANIFEST_FORMAT:
            raise UserError(
                f"{path} has format {stored['format']}, and this tfpivot reads format "
                f"{MANIFEST_FORMAT}. Upgrade tfpivot."
            )
        return Manifest([(a, b) for a, b in stored["directions"]], stored["details"])
    except FileNotFoundError:
        raise UserError(f"{path} is missing, so this is no whole tfpivot export. {cure}") from None
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged. {cure}") from None
