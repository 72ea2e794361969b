"""Each kind of evidence raises quality by itself, on meanings that no training text has."""

import itertools
import random

import numpy as np
import pytest

from tests.toys import fit, write_rows
from tfpivot.config import Config

COLOURS, ANIMALS, DEEDS = range(6), range(6, 22), range(22, 28)
COMMON, RARE = ANIMALS[:8], ANIMALS[8:]
LETTERS = {"en": "bdg aeo", "xx": "ktp iuy", "yy": "бвг аое", "ww": "κλμ αεο"}
SETTINGS = {
    "network": {
        "width": 32,
        "hidden": 64,
        "heads": 2,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "dropout": 0.05,
        "lexical_bias": True,
    },
    "vocabulary": {"size": 900},
    "training": {"max_steps": 200, "validations": 2, "batch_tokens": 300, "learning_rate": 0.01},
    "recipe": {"round_sentences": 700, "word_by_word_share": 0.5},
}


def words_of(language):
    syllables = ["".join(pair) for pair in itertools.product(*LETTERS[language].split())]
    words = ["".join(pair) for pair in itertools.permutations(syllables, 2)]
    return random.Random(language).sample(words, DEEDS.stop)


WORDS = {language: words_of(language) for language in LETTERS}


def say(meaning, language):
    colour, animal, deed = (WORDS[language][n] for n in meaning)
    if language != "xx":
        return f"{colour} {animal} {deed}."
    # An idiom that only much text can teach: this particle follows from two other words.
    particle = random.Random(meaning[0] * 100 + meaning[2]).choice(["ki", "tu", "py"])
    return f"{animal} {colour} {deed} {particle}."


def meanings(count, animals=ANIMALS, held_out=False, seed=0):
    every = [m for m in itertools.product(COLOURS, animals, DEEDS) if (sum(m) % 7 == 0) == held_out]
    return random.Random(seed).sample(every, min(count, len(every)))


class World:
    def __init__(self, folder):
        self.folder, self._names = folder, map(str, itertools.count())

    def file(self, rows):
        return write_rows(self.folder / f"{next(self._names)}.tsv", rows)

    def pairs(self, languages, chosen):
        rows = [[say(meaning, language) for language in languages] for meaning in chosen]
        return {"languages": languages, "path": self.file(rows)}

    def train(self, languages, **data):
        directions = [languages, languages[::-1]]
        config = Config.model_validate(SETTINGS | {"directions": directions, "data": data})
        return fit(config, self.folder / next(self._names)).method


def share_right(method, animals=ANIMALS):
    """Of the held-out meanings, in the worse direction."""
    chosen, shares = meanings(100, animals, held_out=True), []
    for source, target in method.config.directions:
        found = method.generator.texts((source, target), [say(m, source) for m in chosen])
        shares.append(np.mean([a == say(m, target) for a, m in zip(found, chosen, strict=True)]))
    return min(shares)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="module")
def few_pairs(world):
    """A triangle whose pairs with xx name only the common animals."""
    return [
        world.pairs(["xx", "en"], meanings(30, COMMON, seed=1)),
        world.pairs(["xx", "yy"], meanings(8, COMMON, seed=2)),
        world.pairs(["en", "yy"], meanings(20, COMMON, seed=3)),
    ]


@pytest.fixture(scope="module")
def control(world, few_pairs):
    return world.train(["xx", "en"], parallel=few_pairs)


def test_plain_text_beside_few_pairs(world, few_pairs, control):
    texts = [
        {
            "language": code,
            "path": world.file([say(m, code)] for m in meanings(150, COMMON, seed=code)),
        }
        for code in ("xx", "en")
    ]
    method = world.train(["xx", "en"], parallel=few_pairs, monolingual=texts)
    assert share_right(method, COMMON) > share_right(control, COMMON) + 0.15


def test_a_dictionary_beside_few_pairs(world, few_pairs, control):
    entries = world.file((WORDS["xx"][n], WORDS["en"][n]) for n in RARE)
    dictionary = [{"languages": ["xx", "en"], "path": entries}]
    method = world.train(["xx", "en"], parallel=few_pairs, dictionary=dictionary)
    assert share_right(method, RARE) > share_right(control, RARE) + 0.3


def test_a_fourth_language(world, few_pairs, control):
    more = [world.pairs([code, "ww"], meanings(120, seed=code)) for code in ("xx", "en")]
    method = world.train(["xx", "en"], parallel=few_pairs + more)
    assert share_right(method, RARE) > share_right(control, RARE) + 0.5


def test_directions_with_no_pairs_of_their_own_are_learned_through_a_third_language(world):
    parallel = [world.pairs([code, "en"], meanings(200, seed=code)) for code in ("xx", "yy")]
    assert share_right(world.train(["xx", "yy"], parallel=parallel)) > 0.7


@pytest.mark.parametrize("right_pictures", [True, False])
def test_pictures_link_z_to_x_and_pairs_x_to_y(world, right_pictures):
    chosen = meanings(480)
    captions = [
        {
            "language": code,
            "path": world.file((f"{n}.png", say(chosen[n], code)) for n in range(start, 480, 2)),
        }
        for start, code in enumerate(("xx", "en"))
    ]
    rng = np.random.default_rng(0)
    features = np.eye(DEEDS.stop)[np.array(chosen)].sum(1) + rng.normal(0, 0.05, (480, DEEDS.stop))
    images = world.folder / f"{right_pictures}.npz"
    np.savez(
        images,
        names=[f"{n}.png" for n in range(480)],
        features=features if right_pictures else rng.permutation(features),
    )
    parallel = [world.pairs(["en", "yy"], meanings(200, seed=4))]
    method = world.train(["xx", "yy"], captions=captions, images=images, parallel=parallel)
    assert share_right(method) > 0.7 if right_pictures else share_right(method) < 0.1
