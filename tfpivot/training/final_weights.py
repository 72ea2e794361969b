"""Choosing the weights that a stage ends with."""

from typing import NamedTuple

from tfpivot.training.checkpoint import Arrays
from tfpivot.training.stage import Validation


class Candidate(NamedTuple):
    title: str
    weights: Arrays
    validation: Validation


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
