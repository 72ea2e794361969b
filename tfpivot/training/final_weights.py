"""Choosing the weights that a stage ends with."""

from typing import NamedTuple

import numpy as np

from tfpivot.training.checkpoint import Arrays
from tfpivot.training.position import StagePosition
from tfpivot.training.stage import Validation


class Candidate(NamedTuple):
    title: str
    weights: Arrays
    validation: Validation


def rivals(here: StagePosition, last: Candidate, kept: dict[str, Arrays]) -> dict[str, Arrays]:
    """The weights that might validate better than the last, by title."""
    found = {}
    if recent := [kept[name] for name in sorted(kept) if name.startswith("recent:")]:
        found["mean of the last checkpoints"] = {
            name: np.mean([weight, *(earlier[name] for earlier in recent)], 0)
            for name, weight in last.weights.items()
        }
    for title, key, score in (
        ("best checkpoint", "best", here.best_score),
        ("starting weights", "start", here.start_score),
    ):
        # One that trails as a whole may still hold the best of some model.
        if score is not None and (score > last.validation.score or last.validation.by_model):
            found[title] = kept[key]
    return found


def best_for_each_model(candidates: list[Candidate]) -> dict[str, Candidate]:
    """By its own score, or by the whole's if it has none. Of equals, the first wins."""

    def best(model: str) -> Candidate:
        return max(candidates, key=lambda c: c.validation.by_model.get(model, c.validation.score))

    return {model: best(model) for model in sorted(set(map(_model_of, candidates[0].weights)))}


def joined(chosen: dict[str, Candidate]) -> Arrays:
    names = next(iter(chosen.values())).weights
    return {name: chosen[_model_of(name)].weights[name] for name in names}


def _model_of(weight_name: str) -> str:
    return weight_name.partition("/")[0]
