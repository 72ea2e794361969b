"""The shared space flattened for a plot, with a few sentences' true neighbours."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from tfpivot.scoring.findings import PICTURE, SharedSpace

SIZE, MARGIN = 320, 12
MOST_POINTS = 1200
LANDMARKS = 4


class Point(NamedTuple):
    x: float
    y: float
    kind: str
    label: str


class Landmark(NamedTuple):
    point: Point
    neighbours: list[Point]  # the nearest of each other kind, before flattening


class Projection(NamedTuple):
    kinds: list[str]
    points: list[Point]
    landmarks: list[Landmark]
    spread_shown: float  # the share of the variance that the two axes hold


def project(space: SharedSpace) -> Projection | None:
    """The unit vectors along their two principal components. None if there is nothing to draw."""
    vectors = np.asarray(space.vectors, np.float64)
    lengths = np.linalg.norm(vectors, axis=-1)
    usable = np.flatnonzero(np.isfinite(lengths) & (lengths > 0))
    if len(usable) < 2 or vectors.shape[1] < 2:
        return None
    # Shuffled, so that no kind is drawn over all the others.
    usable = np.random.default_rng(0).permutation(usable)
    unit = vectors[usable] / lengths[usable, None]
    centred = unit - unit.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    flat = centred @ axes[:, :-3:-1]
    flat -= (flat.min(axis=0) + flat.max(axis=0)) / 2
    flat = SIZE / 2 + flat * (SIZE / 2 - MARGIN) / max(np.abs(flat).max(), 1e-9)
    points = [
        Point(round(x, 1), round(y, 1), space.kinds[index], space.labels[index])
        for (x, y), index in zip(flat.tolist(), usable, strict=True)
    ]
    kinds = sorted({point.kind for point in points}, key=lambda kind: (kind == PICTURE, kind))
    members = {kind: np.flatnonzero([point.kind == kind for point in points]) for kind in kinds}

    def landmark(index: int) -> Landmark:
        similarity = unit @ unit[index]
        others = [members[kind] for kind in kinds if kind != points[index].kind]
        return Landmark(points[index], [points[o[similarity[o].argmax()]] for o in others])

    sentences = (index for index, point in enumerate(points) if point.kind != PICTURE)
    return Projection(
        kinds,
        points[:MOST_POINTS],
        [landmark(index) for index in islice(sentences, LANDMARKS)],
        float(variances[-2:].sum() / (variances.sum() or 1)),
    )
