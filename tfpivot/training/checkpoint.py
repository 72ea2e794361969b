"""All that a run needs to go on, as one .npz file that is replaced atomically."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from tfpivot.errors import UserError
from tfpivot.files import replacing
from tfpivot.training.position import Position

if TYPE_CHECKING:
    import keras

FORMAT = 2

Arrays = dict[str, np.ndarray]


@dataclass
class Checkpoint:
    """`groups` has `weights`; until the end, `optimiser`; and within a stage, `start`, `best`,
    `recent:N` and `generated:NAME`."""

    position: Position
    groups: dict[str, Arrays]

    def write(self, path: Path) -> None:
        header = {"format": FORMAT, "position": TypeAdapter(Position).dump_python(self.position)}
        arrays: dict[str, Any] = {
            f"{g}|{name}": a for g, group in self.groups.items() for name, a in group.items()
        }
        with replacing(path) as file:
            np.savez(file, header=np.bytes_(json.dumps(header)), **arrays)

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            header = json.loads(arrays.pop("header").item())
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{path} is damaged ({error}); restore it from a backup") from error
        if header["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer tfpivot; upgrade tfpivot")
        groups: dict[str, Arrays] = {}
        for key, array in arrays.items():
            group, name = key.split("|")
            groups.setdefault(group, {})[name] = array
        return cls(TypeAdapter(Position).validate_python(header["position"]), groups)


def snapshot(variables: dict[str, "keras.Variable"]) -> Arrays:
    return {name: np.array(variable.numpy()) for name, variable in variables.items()}


def restore(variables: dict[str, "keras.Variable"], arrays: Arrays) -> None:
    for name, variable in variables.items():
        variable.assign(arrays[name])
