"""What a picture can show, and how each language says it."""

import random
from collections.abc import Sequence
from typing import NamedTuple

# English to invented. Neither spelling nor alphabetical order gives a pairing away.
WORD_CLASSES = {
    "number": {"two": "vash", "three": "ilu", "four": "pemo", "five": "dakri"},
    "size": {"small": "gomba", "large": "zhiti"},
    "colour": {
        "red": "mavu",
        "green": "oshka",
        "blue": "tirn",
        "yellow": "ebbo",
        "purple": "kulai",
        "orange": "wesk",
        "pink": "azhu",
        "white": "nodri",
    },
    "shape": {
        "circles": "pakun",
        "squares": "drevi",
        "triangles": "umbol",
        "diamonds": "sifka",
        "crosses": "yarro",
        "stars": "henju",
    },
    "direction": {"north": "quv", "south": "belda", "east": "ruzo", "west": "jemp"},
    "landmark": {
        "ladder": "tovik",
        "fence": "ashmu",
        "wheel": "kirza",
        "house": "zeppa",
        "tree": "mulgo",
    },
    "ground": {
        "grass": "fennu",
        "sand": "ozdi",
        "water": "brukka",
        "mud": "liso",
        "stone": "yeva",
        "heather": "choru",
    },
}
LEXICON = {word: other for words in WORD_CLASSES.values() for word, other in words.items()}

_OPTIONAL_CLASSES = ("size", "ground")
_UNSAID_SHARE = 0.25


class Scene(NamedTuple):
    """What a caption says, in English words. An empty field is left unsaid."""

    number: str
    size: str
    colour: str
    shape: str
    direction: str
    landmark: str
    ground: str


def in_english(scene: Scene) -> str:
    return _sentence(
        [scene.number, scene.size, scene.colour, scene.shape],
        ["lie", scene.direction, "of", "the", scene.landmark],
        ["on", scene.ground] if scene.ground else [],
    )


def in_invented(scene: Scene) -> str:
    """Nouns come first in their phrases: adjectives, numbers, articles and adpositions follow."""
    said = Scene(*(LEXICON.get(word, "") for word in scene))
    return _sentence(
        [said.shape, said.colour, said.size, said.number],
        ["venek", said.landmark, "ka", "dju", said.direction],
        [said.ground, "esh"] if said.ground else [],
    )


def deal_scenes(count: int, taken: set[Scene], rng: random.Random) -> list[Scene]:
    """Scenes that are not yet `taken`, in which the words of a class are equally frequent."""
    columns = [_balanced(word_class, count, rng) for word_class in Scene._fields]
    rows = [list(row) for row in zip(*columns, strict=True)]
    while repeats := _repeats(rows, taken):
        for row in repeats:
            # Swapping a word with another scene's keeps every word's frequency.
            other, column = rng.choice(rows), rng.randrange(len(columns))
            row[column], other[column] = other[column], row[column]
    return [Scene(*row) for row in rows]


def _balanced(word_class: str, count: int, rng: random.Random) -> list[str]:
    words = list(WORD_CLASSES[word_class])
    rng.shuffle(words)
    unsaid = int(count * _UNSAID_SHARE) if word_class in _OPTIONAL_CLASSES else 0
    column = [""] * unsaid + [words[index % len(words)] for index in range(count - unsaid)]
    rng.shuffle(column)
    return column


def _repeats(rows: list[list[str]], taken: set[Scene]) -> list[list[str]]:
    seen, repeats = set(taken), []
    for row in rows:
        scene = Scene(*row)
        if scene in seen:
            repeats.append(row)
        seen.add(scene)
    return repeats


def _sentence(*phrases: Sequence[str]) -> str:
    return " ".join(word for phrase in phrases for word in phrase if word).capitalize() + "."
