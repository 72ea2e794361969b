import random

import numpy as np
import pytest
import tensorflow as tf

from tfpivot.run.calibration_flags import learn_thresholds
from tfpivot.text import flags
from tfpivot.text.flagging import Inspector, Signals, Thresholds, joined, raised
from tfpivot.text.language import LanguageModels, learn_spelling

WORDS = {
    "de": "der die ein und mit zwischen schläft läuft sitzt großen kleinen Hund Katze Zimmer "
    "Küche Betten Straße Schuhe Hotel",
    "en": "the a and with between sleeps runs sits big little dog cat room kitchen beds street "
    "shoes hotel",
    "zh": "狗 猫 在 房间 厨房 睡觉 跑 和 大 小 街上",
}
LANGUAGES = list(WORDS)


def sentences(language, count, seed=0):
    rng, space = random.Random(seed), "" if language == "zh" else " "
    return [space.join(rng.choices(WORDS[language].split(), k=7)) for _ in range(count)]


@pytest.fixture(scope="module")
def signals():
    inspector = Inspector([learn_spelling(sentences(language, 300)) for language in LANGUAGES])

    def measure(sources, outputs, direction=("de", "en"), confidence=None):
        confidence = np.full(len(sources), -0.5) if confidence is None else np.array(confidence)
        found = inspector.signals(
            sources,
            tf.constant(outputs)[:, None],
            np.float32(confidence[:, None]),
            *map(LANGUAGES.index, direction),
        )
        return Signals(*(signal.numpy()[:, 0] for signal in found))

    return measure


@pytest.fixture(scope="module")
def held_out(signals):
    confidence = np.random.default_rng(0).normal(-0.8, 0.3, 400)
    return signals(sentences("de", 400, 1), sentences("en", 400, 2), confidence=confidence)


def flags_of(signals, thresholds):
    return [flags.parse(one.decode()) for one in joined(raised(signals, thresholds)).numpy()]


def test_the_spelling_model_is_a_distribution():
    """Over all words of a two-letter alphabet, nearly all of whose weight is on short ones."""
    model = LanguageModels([learn_spelling(["ab ba a b abb ab ab a"] * 50)])
    words = [f"{n:b}"[1:].replace("0", "a").replace("1", "b") for n in range(2, 2**11)]
    total = np.exp(model.score(tf.constant(words)).spelt.numpy()).sum()
    assert 0.95 < total < 1.02


def test_a_small_share_of_held_out_text_is_flagged_and_it_is_the_least_sure(held_out):
    flagged = np.array([bool(one) for one in flags_of(held_out, learn_thresholds(held_out, []))])
    assert 0.05 < flagged.mean() <= 0.2
    assert held_out.confidence[flagged].mean() < held_out.confidence[~flagged].mean() - 0.2


def test_a_model_that_is_always_sure_gets_no_flags(signals):
    same = signals(["der Hund schläft"] * 50, ["the dog sleeps"] * 50, confidence=[-0.01] * 50)
    assert not any(flags_of(same, learn_thresholds(same, [])))


@pytest.mark.parametrize(
    ("source", "is_flagged"),
    [
        ("die Katze schläft mit der Okonkwo zwischen großen Betten", False),
        ("ein Hund läuft mit Москва und sitzt", False),
        ("Küche", False),
        ("the little dog sleeps between the beds", True),
        ("le petit chien dort toujours sous la table", True),
        ("собака спит под столом", True),
        ("小狗在厨房睡觉", True),
    ],
)
def test_any_other_language_is_flagged_but_a_name_is_not(signals, held_out, source, is_flagged):
    (found,) = flags_of(signals([source], ["the dog"]), learn_thresholds(held_out, []))
    assert (flags.LANGUAGE in found) == is_flagged


@pytest.mark.parametrize(
    ("direction", "source", "output", "is_flagged"),
    [
        (("de", "en"), "ein Zimmer mit Betten", "a room with beds", False),
        (("de", "en"), "ein Zimmer mit Betten", "a room with Betten", True),
        (("de", "en"), "der Hund schläft", "der Hund schläft", True),
        (("de", "en"), "le chien dort", "le chien dort", True),
        (("de", "en"), "Ngozi Okonkwo", "Ngozi Okonkwo", False),
        (("de", "en"), "Datei", "Datei", True),
        (("de", "en"), "der Hund www.kleinen.org/Betten", "the dog www.kleinen.org/Betten", False),
        (("de", "en"), "ein Hotel mit Okonkwo", "a hotel with Okonkwo", False),
        (("en", "de"), "the dog sits with shoes", "der Hund sitzt mit Shoes", True),
        (("en", "de"), "the dog sits with Kitchen", "der Hund sitzt mit Kitchen", False),
        (("en", "de"), "THE BIG KITCHEN", "die großen kitchen", True),
        (("zh", "en"), "小狗在厨房睡觉", "the dog sleeps 厨房", True),
        (("en", "zh"), "the dog sleeps", "小狗sleeps", True),
        (("en", "zh"), "Okonkwo sleeps", "Okonkwo在睡觉", False),
    ],
)
def test_copied_words_are_flagged_but_names_are_not(signals, direction, source, output, is_flagged):
    (found,) = flags_of(signals([source], [output], direction), Thresholds())
    assert (flags.UNTRANSLATED in found) == is_flagged


def test_length_is_judged_by_the_true_pairs(signals, held_out):
    thresholds = learn_thresholds(held_out, [("x" * n, "y" * 3 * n) for n in range(10, 40)])
    found = flags_of(signals(["x" * 30] * 3, ["y" * 30, "y" * 85, "y" * 200]), thresholds)
    assert [flags.LENGTH in one for one in found] == [True, False, True]
