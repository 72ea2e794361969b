"""A world in which a picture is the sum of three things, and a caption names them."""

import random

import numpy as np
import pytest

from tests.scoring.made_up import assessed
from tfpivot.corpus.contents import Caption, Corpus
from tfpivot.corpus.image_features import ImageFeatures
from tfpivot.scoring.signs import PictureCheck, words_returned

THINGS = 30
ZH_EN = ("zh", "en")


def caption(things, language):
    if language == "zh":
        return "".join(chr(ord("一") + thing) for thing in things) + "。"
    return " ".join(f"w{thing}" for thing in things) + "."


def world(held_out=100, blind=False):
    """The corpus, its pictures, and the things in each held-out Chinese caption."""
    choose, noise = random.Random(0), np.random.default_rng(0)
    scenes = [choose.sample(range(THINGS), 3) for _ in range(800)]
    looks = noise.normal(size=(THINGS, 48))
    vectors = np.float32([looks[scene].sum(0) + noise.normal(size=48) for scene in scenes])
    corpus = Corpus()
    for language, start in (("zh", 0), ("en", 400)):
        captions = [
            Caption(str(n), caption(scenes[n], language)) for n in range(start, start + 400)
        ]
        corpus.dev_captions[language] = captions[:held_out]
        corpus.captions[language] = captions[held_out:]
    features = ImageFeatures(
        list(map(str, range(800))), noise.permutation(vectors) if blind else vectors
    )
    return corpus, features, scenes[:held_out]


def judged(translate, **settings):
    """With a perfect round trip, as two directions that share their mistakes have."""
    corpus, features, scenes = world(**settings)
    sources = [caption(scene, "zh") for scene in scenes]
    hypotheses = [caption(translate(scene), "en") for scene in scenes]
    match = PictureCheck(corpus, features).match(ZH_EN, sources, hypotheses)
    return assessed(ZH_EN, "unpaired", sources, hypotheses, None, sources, picture_match=match)


@pytest.mark.parametrize(
    ("translate", "headline"),
    [
        pytest.param(list, "Probably usable for the gist", id="right"),
        pytest.param(lambda scene: [t + t % 2 for t in scene], "Probably poor", id="wrong code"),
        pytest.param(lambda scene: [*scene, 0, 1, 2, 3], "Probably poor", id="invents"),
        pytest.param(lambda scene: scene[:1], "Probably poor", id="drops"),
    ],
)
def test_pictures_expose_what_a_round_trip_hides(translate, headline):
    found = judged(translate).as_json()
    assert found["words_returned"] == 100
    assert found["verdict"]["headline"] == headline


@pytest.mark.parametrize("settings", [{"held_out": 20}, {"blind": True}])
def test_too_few_or_meaningless_pictures_give_no_verdict(settings):
    assert judged(list, **settings).verdict.headline == "Quality not measured"


def test_a_failed_round_trip_is_poor_without_any_pictures():
    sources, returned = ["A dog runs home."], ["A man is sitting."]
    assessment = assessed(ZH_EN[::-1], "unpaired", sources, ["一"], round_trips=returned)
    assert assessment.words_returned == 25
    assert assessment.verdict.headline == "Probably poor"


def test_lost_and_invented_words_both_count_in_any_script():
    assert words_returned(["a b c"], ["a"]) == words_returned(["a"], ["A b c!"]) == 50
    assert words_returned(["一丁七"], ["一丁万"]) == 60  # two signs and a pair, of five
    assert words_returned(["…"], [""]) == 0
