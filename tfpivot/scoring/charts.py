"""Learning curves and the gain from each stage, as coordinates that a template draws."""

import math
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from tfpivot.scoring.findings import Measurement, StageResult

LEFT, RIGHT, TOP, BOTTOM = 44, 308, 10, 150  # the plot's edges in a 320 by 180 picture
MOST_POINTS = 200
MOST_DOTS = 30

# The measures that say most about quality come first; others follow under their own keys.
TITLES = {
    "dev/bleu": "BLEU on the dev set",
    "dev/chrf": "chrF on the dev set",
    "dev/round_trip": "Round trip on the dev set",
    "dev/loss": "Loss on the dev set",
}


When = TypeVar("When")


class Line(NamedTuple):
    name: str
    style: int  # the same for a direction or language in every chart
    points: list[tuple[float, float]]
    dots: list[tuple[float, float]]
    last: float


class Tick(NamedTuple):
    position: float
    value: float


class Chart(NamedTuple):
    title: str
    lines: list[Line]
    x_ticks: list[Tick]
    y_ticks: list[Tick]


class Span(NamedTuple):
    stage: str
    left: float
    right: float


class Step(NamedTuple):
    stage: str
    value: float
    gain: float | None  # over the last stage that measured the same thing
    share: float  # of the measure's largest value


class Gains(NamedTuple):
    title: str
    series: dict[str, list[Step]]


def learning_curves(history: list[Measurement], languages: Collection[str]) -> list[Chart]:
    series = _group([(m.minutes, m.values) for m in history], languages)
    names = sorted({name for lines in series.values() for name in lines})
    # Directions and languages seldom share a chart, so each sort starts from the first colour.
    styles = {
        name: style
        for sort in ([n for n in names if "→" in n], [n for n in names if n in languages])
        for style, name in enumerate(sort, 1)
    }
    end = _end(history)
    charts = []
    for title, lines in series.items():
        values = [value for line in lines.values() for _, value in line]
        levels = _round_numbers(min(values), max(values))
        y_range = levels[0], levels[-1]
        drawn = []
        for name, line in lines.items():
            kept = np.linspace(0, len(line) - 1, min(len(line), MOST_POINTS), dtype=int)
            points = [(_x(line[i][0], end), _y(line[i][1], y_range)) for i in kept]
            dots = points if len(points) <= MOST_DOTS else []
            drawn.append(Line(name, styles.get(name, 0), points, dots, line[-1][1]))
        x_ticks = [Tick(_x(time, end), time) for time in _round_numbers(0, end) if time <= end]
        charts.append(Chart(title, drawn, x_ticks, [Tick(_y(v, y_range), v) for v in levels]))
    return charts


def stage_spans(history: list[Measurement]) -> list[Span]:
    """Where each stage lies along the curves' time axis."""
    spans, start, end = [], 0.0, _end(history)
    for stage, measurements in groupby(history, lambda measurement: measurement.stage):
        finish = max(start, *(measurement.minutes for measurement in measurements))
        spans.append(Span(stage, _x(start, end), _x(finish, end)))
        start = finish
    return spans


def stage_gains(stages: list[StageResult], languages: Collection[str]) -> list[Gains]:
    gains = []
    for title, lines in _group([(s.name, s.values) for s in stages], languages).items():
        largest = max(abs(value) for line in lines.values() for _, value in line) or 1
        series = {
            name: [
                Step(stage, value, value - line[i - 1][1] if i else None, abs(value) / largest)
                for i, (stage, value) in enumerate(line)
            ]
            for name, line in lines.items()
        }
        gains.append(Gains(title, series))
    return gains


def _group(
    readings: list[tuple[When, dict[str, float]]], languages: Collection[str]
) -> dict[str, dict[str, list[tuple[When, float]]]]:
    """By measure's title, then by direction or language, the finite values in order."""
    by_measure: dict[str, dict[str, list[tuple[When, float]]]] = {}
    for when, values in readings:
        for key, value in values.items():
            if math.isfinite(value):
                measure, name = _split_key(key, languages)
                by_measure.setdefault(measure, {}).setdefault(name, []).append((when, float(value)))
    order = [key for key in TITLES if key in by_measure] + sorted(by_measure.keys() - TITLES)
    return {_title(measure): by_measure[measure] for measure in order}


def _split_key(key: str, languages: Collection[str]) -> tuple[str, str]:
    measure, _, last = key.rpartition("/")
    source, to, target = last.partition("_to_")
    if measure and to and (source in languages or target in languages):
        return measure, f"{source} → {target}"
    return (measure, last) if measure and last in languages else (key, "")


def _title(measure: str) -> str:
    title = TITLES.get(measure) or measure.replace("_", " ").replace("/", ": ").capitalize()
    return f"{title} (lower is better)" if "loss" in measure.split("/") else title


def _round_numbers(low: float, high: float) -> list[float]:
    """A few evenly spaced round numbers that enclose the range."""
    if math.isclose(low, high, rel_tol=1e-3, abs_tol=1e-12):
        room = abs(low) / 10 or 1
        low, high = low - room, high + room
    rough = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _end(history: list[Measurement]) -> float:
    return max((measurement.minutes for measurement in history), default=0) or 1


def _x(minutes: float, end: float) -> float:
    return round(LEFT + (RIGHT - LEFT) * minutes / end, 1)


def _y(value: float, y_range: tuple[float, float]) -> float:
    low, high = y_range
    return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)
