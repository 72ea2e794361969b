"""run.json: what a resume is checked against. No TensorFlow."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tfpivot.errors import UserError
from tfpivot.files import write_text

FORMAT = 3
OLDEST_FORMAT = 2


@dataclass
class Identity:
    settings: dict[str, Any]  # by dotted key
    data: dict[str, str]  # digests of the cleaned rows
    files: str | None = None  # the digest of their files; format 2 has none
    # Until there is a checkpoint, the files in the folder that are the run's. None: all of them.
    written: dict[str, str] | None = None
    # Runs behind these weights whose sentences could not be found out.
    unrecorded: list[str] = field(default_factory=list)

    def write(self, path: Path) -> None:
        write_text(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Identity":
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise UserError(f"{path.parent} was written by a newer tfpivot; upgrade tfpivot")
            if stored["format"] < OLDEST_FORMAT:
                raise ValueError
            identity = TypeAdapter(cls).validate_python(stored)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is not tfpivot's; choose another folder") from None
        if stored["format"] == 2:
            identity.settings = {
                key.replace("grounded.", "recipe."): value
                for key, value in identity.settings.items()
            }
        return identity


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [
        f"{name}: was {before.get(name)}, now {now.get(name)}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name)
    ]
