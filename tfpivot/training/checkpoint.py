"""All that a run needs to go on, as one .npz file that is replaced atomically."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np
from pydantic import TypeAdapter

from tfpivot.errors import UserError
from tfpivot.files import replacing
from tfpivot.scoring.findings import Measurement, StageResult
from tfpivot.training.schedule import Headway, Schedule

FORMAT = 2

Arrays = dict[str, np.ndarray]


@dataclass
class StagePosition:
    schedule: Schedule
    step: int = 0
    round: int = 0
    round_progress: float | None = None  # None until the round's data has been generated
    batch: int = 0
    validations: int = 0
    since_best: int = 0
    best_score: float | None = None
    start_score: float | None = None  # of the weights it began with, if those compete


@dataclass
class Position:
    """There is no random state: every draw is a function of the seed and this position."""

    step: int = 0
    seconds: float = 0.0
    stage: StagePosition | None = None  # None between stages
    carried: Headway = Headway()  # for the next stage
    finished: bool = False
    results: list[StageResult] = field(default_factory=list)
    history: list[Measurement] = field(default_factory=list)


@dataclass
class Checkpoint:
    """`groups` has `weights`; until the end, `optimiser`; and within a stage, `start`, `best`,
    `recent:N` and `generated:NAME`."""

    position: Position
    groups: dict[str, Arrays]

    def write(self, path: Path) -> None:
        header = {"format": FORMAT, "position": TypeAdapter(Position).dump_python(self.position)}
        arrays = {f"{g}|{name}": a for g, group in self.groups.items() for name, a in group.items()}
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
        if header["format"] == 1:
            groups.pop("optimiser", None)  # it belonged to a stage's objectives, not to weights
        return cls(TypeAdapter(Position).validate_python(header["position"]), groups)


def snapshot(variables: dict[str, keras.Variable]) -> Arrays:
    return {name: np.array(variable.numpy()) for name, variable in variables.items()}


def restore(variables: dict[str, keras.Variable], arrays: Arrays) -> None:
    for name, variable in variables.items():
        variable.assign(arrays[name])
