"""What a run found out about its model: everything that the report shows."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tfpivot.corpus.contents import Direction
from tfpivot.scoring.assessment import Assessment

PICTURE = "picture"


@dataclass
class Measurement:
    """Values at one moment of training, under keys such as `dev/bleu/de_to_en`."""

    stage: str
    step: int
    minutes: float  # since training began, over all stages
    values: dict[str, float]


@dataclass
class StageResult:
    name: str
    steps: int
    minutes: float
    values: dict[str, float]  # validation values of the weights that the stage ended with


@dataclass
class SharedSpace:
    vectors: np.ndarray  # [n, width]
    kinds: list[str]  # a language code or PICTURE
    labels: list[str]


@dataclass
class GroundedWord:
    direction: Direction
    word: str
    translations: list[tuple[str, float]]  # best first, each with its weight
    photos: list[Path] = field(default_factory=list)


@dataclass
class Findings:
    method: str | None  # None for the recipe
    directions: list[Direction]
    minutes: float
    data_summary: list[str] = field(default_factory=list)
    assessments: list[Assessment] = field(default_factory=list)  # at most one for a direction
    history: list[Measurement] = field(default_factory=list)
    stages: list[StageResult] = field(default_factory=list)
    space: SharedSpace | None = None
    words: list[GroundedWord] = field(default_factory=list)
    plan: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # about every score
