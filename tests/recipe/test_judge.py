import random
from types import SimpleNamespace

import numpy as np

from tests.toys import WORDS, meanings, say
from tfpivot.corpus.contents import Caption, Corpus
from tfpivot.corpus.image_features import ImageFeatures
from tfpivot.recipe.judge import Judge
from tfpivot.training.stage import Validation

RIGHT = list(range(12))
OTHER_ANIMALS = [0, 1, 2, 3, 5, 6, 7, 4, 8, 9, 10, 11]


def judged(reading=RIGHT, spoil=lambda text, source: text):
    """The score of a translator that takes xx's word n for English word `reading[n]`."""
    shown, corpus = meanings(600, random.Random(0)), Corpus()
    for start, language in enumerate(("xx", "en")):
        captions = [Caption(str(n), say(shown[n], language)) for n in range(start, 600, 2)]
        corpus.captions[language], corpus.dev_captions[language] = captions[:200], captions[200:]
    vectors = np.array([np.bincount(one, minlength=12) for one in shown], np.float32)
    features = ImageFeatures(list(map(str, range(600))), vectors)

    def translate(text, source, target):
        words = [word for word in text.lower().strip(".").split() if word in WORDS[source]]
        numbers = [WORDS[source].index(word) for word in words]
        numbers[:2] = sorted(numbers[:2])
        meaning = [reading[n] if source == "xx" else reading.index(n) for n in numbers]
        return spoil(say(meaning, target), text)

    method = SimpleNamespace(
        config=SimpleNamespace(directions=[("xx", "en")]),
        corpus=corpus,
        job=SimpleNamespace(features=features),
        networks={("xx", "en"): None, ("en", "xx"): None},
        generator=SimpleNamespace(texts=lambda way, texts: [translate(t, *way) for t in texts]),
        score_dev=lambda _: Validation(0.0, {}),
    )
    return Judge(method)()


def test_it_notices_copying_and_omission():
    right = judged().score
    assert judged(spoil=lambda _, source: source).score < 0.5 * right
    assert judged(spoil=lambda text, _: " ".join(text.split()[:2])).score < 0.9 * right


def test_it_notices_two_directions_that_agree_on_wrong_words():
    right, wrong = judged(), judged(OTHER_ANIMALS)
    assert wrong.values["dev/round_trip/xx_to_en"] == right.values["dev/round_trip/xx_to_en"]
    assert wrong.score < 0.92 * right.score
