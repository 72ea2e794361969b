"""A scene as a picture: a group of shapes and a landmark, on opposite sides of a plain ground."""

import math
import random

from PIL import Image, ImageDraw

from tfpivot.demo_world.scenes import Scene

SIDE = 96

Point = tuple[float, float]


def _ring(corners: int, radii: tuple[float, ...] = (1.0,)) -> list[Point]:
    """Points round the origin, from the top, taking their distances from `radii` in turn."""
    return [
        (
            radii[corner % len(radii)] * math.sin(math.tau * corner / corners),
            -radii[corner % len(radii)] * math.cos(math.tau * corner / corners),
        )
        for corner in range(corners)
    ]


def _quarter_turns(points: list[Point]) -> list[Point]:
    turned = [complex(x, y) * 1j**turn for turn in range(4) for x, y in points]
    return [(point.real, point.imag) for point in turned]


_GROUNDS = {
    "grass": (96, 152, 88),
    "sand": (214, 180, 140),
    "water": (90, 150, 176),
    "mud": (104, 80, 44),
    "stone": (150, 150, 150),
    "heather": (150, 104, 150),
}
_COLOURS = {
    "red": (225, 25, 25),
    "green": (20, 220, 40),
    "blue": (25, 40, 230),
    "yellow": (245, 235, 30),
    "purple": (105, 15, 170),
    "orange": (245, 145, 20),
    "pink": (245, 110, 215),
    "white": (245, 245, 245),
}
_RADII = {"small": 5.0, "large": 8.0}
_OUTLINES = {
    "circles": _ring(24),
    "squares": _quarter_turns([(0.85, 0.85)]),
    "triangles": _ring(3, (1.15,)),
    "diamonds": _ring(4, (1.1,)),
    "crosses": _quarter_turns([(-0.3, -1), (0.3, -1), (0.3, -0.3)]),
    "stars": _ring(10, (1.15, 0.45)),
}
_PIPS: dict[str, list[Point]] = {
    "two": [(-1, 0), (1, 0)],
    "three": [(0, -1), (-0.8, 0.8), (0.8, 0.8)],
    "four": _quarter_turns([(0.8, 0.8)]),
    "five": [(0, 0), *_quarter_turns([(1, 1)])],
}
_HEADINGS: dict[str, Point] = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
_STROKES: dict[str, list[list[Point]]] = {
    "ladder": [
        *([(x, -1.0), (x, 1.0)] for x in (-0.45, 0.45)),
        *([(-0.45, y), (0.45, y)] for y in (-0.7, -0.23, 0.23, 0.7)),
    ],
    "fence": [[(-1, 0), (1, 0)], *([(x, -0.5), (x, 0.5)] for x in (-0.9, -0.45, 0, 0.45, 0.9))],
    "wheel": [[*_ring(20), (0, -1)], *([(0, 0), end] for end in _ring(6))],
    "house": [[(-0.8, -0.2), (0, -1), (0.8, -0.2), (0.8, 1), (-0.8, 1), (-0.8, -0.2), (0.8, -0.2)]],
    "tree": [
        [(0, -1), (0, 1)],
        *([(-0.7, y + 0.4), (0.0, y), (0.7, y + 0.4)] for y in (-1.0, -0.5, 0.0)),
    ],
}
_OFFSET = 23  # of the group and the landmark from the centre, in pixels
_PIP_SPACING = 14
_LANDMARK_RADIUS = 16


def draw_scene(scene: Scene, rng: random.Random) -> Image.Image:
    """What the caption leaves unsaid is drawn at random; shades and places vary a little."""
    ground = _GROUNDS[scene.ground or rng.choice(list(_GROUNDS))]
    radius = _RADII[scene.size or rng.choice(list(_RADII))]
    picture = Image.new("RGB", (SIDE, SIDE), _shade(ground, rng))
    pen = ImageDraw.Draw(picture)
    heading = [_HEADINGS[scene.direction]]
    centre = (SIDE / 2, SIDE / 2)

    [landmark] = _placed(heading, _nudged(centre, rng), -_OFFSET)
    for stroke in _STROKES[scene.landmark]:
        pen.line(_placed(stroke, landmark, _LANDMARK_RADIUS), "black", width=2)

    [group] = _placed(heading, _nudged(centre, rng), _OFFSET)
    colour = _shade(_COLOURS[scene.colour], rng)
    for pip in _placed(_PIPS[scene.number], group, _PIP_SPACING):
        pen.polygon(_placed(_OUTLINES[scene.shape], pip, radius), colour)
    return picture


def _placed(points: list[Point], origin: Point, scale: float) -> list[Point]:
    return [(origin[0] + scale * x, origin[1] + scale * y) for x, y in points]


def _nudged(point: Point, rng: random.Random) -> Point:
    return point[0] + rng.uniform(-2, 2), point[1] + rng.uniform(-2, 2)


def _shade(colour: tuple[int, ...], rng: random.Random) -> tuple[int, ...]:
    return tuple(channel + rng.randint(-10, 10) for channel in colour)
