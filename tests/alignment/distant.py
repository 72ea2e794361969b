"""Two generated languages that are far apart. The terse one has no spaces and no articles, puts
everything in the opposite order, and seldom names a colour."""

import random
from functools import cache

import numpy as np

from tfpivot.alignment.lexicon import Side, learn_lexicon
from tfpivot.alignment.units import Segmenter

COLOURS = ["red", "blue", "green", "black"]
ANIMALS = ["dog", "cat", "bird", "fish", "horse", "goat", "mouse", "frog"]
DEEDS = ["runs", "sits", "eats", "sleeps", "jumps", "hides", "waits", "plays"]
PLACES = ["field", "river", "house", "wood", "road", "hill", "cave", "yard"]
WORDS = COLOURS + ANIMALS + DEEDS + PLACES
TERSE = {word: chr(0x4E00 + 2 * n) + chr(0x4E01 + 2 * n) for n, word in enumerate(WORDS)}


def scenes(count, seed):
    rng = random.Random(seed)
    return [[rng.choice(kind) for kind in (COLOURS, ANIMALS, DEEDS, PLACES)] for _ in range(count)]


def wordy(scene):
    *colour, animal, deed, place = scene
    return " ".join(["The", *colour, animal, deed, "in", "the", place]) + "."


def terse(scene):
    return "".join(TERSE[word] for word in reversed(scene)) + "。"


def _side(language, speak, with_colour, shuffled, count):
    rng, shown = random.Random(0), scenes(count, language)
    texts = [speak(scene if rng.random() < with_colour else scene[1:]) for scene in shown]
    pictures = np.array([np.isin(WORDS, scene) for scene in shown], np.float32)
    noise = np.random.default_rng(0)
    pictures += noise.normal(0, 0.1, pictures.shape)
    pictures = (pictures - pictures.mean(0)) / 2
    return Side(
        language,
        Segmenter(texts),
        texts,
        texts,
        noise.permutation(pictures) if shuffled else pictures,
    )


@cache
def sides(shuffled, count=500):
    return _side("en", wordy, 0.8, False, count), _side("zz", terse, 0.15, shuffled, count)


@cache
def learned(shuffled=False):
    """The wordy side, the terse side and their lexicon."""
    return *sides(shuffled), learn_lexicon(sides(shuffled), [], [], spelling=True)
