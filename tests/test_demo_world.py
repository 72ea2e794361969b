import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from tfpivot.data.extraction import extract_features
from tfpivot.demo_world import draw_world
from tfpivot.demo_world.scenes import LEXICON, WORD_CLASSES, Scene, in_english, in_invented


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return draw_world(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="module")
def looks(world, tmp_path_factory):
    """Centred, partly whitened features by picture name."""
    out = tmp_path_factory.mktemp("features") / "pixels.npz"
    features = extract_features(Path(world.data["images"]), out, world.data["backbone"])
    centred = features.vectors - features.vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    whitened = centred @ axes[:, -256:] / variances[-256:] ** 0.25
    return dict(zip(features.names, whitened / whitened.std(), strict=True))


def captions(world):
    return {
        entry["language"]: [
            line.split("\t") for line in Path(entry["path"]).read_text().splitlines()
        ]
        for entry in world.data["captions"]
    }


def words(text):
    return text.lower().rstrip(".").split()


def word_looks(rows, looks):
    vocabulary = sorted({word for _, text in rows for word in words(text)})
    bags = np.array([[word in words(text) for word in vocabulary] for _, text in rows], float)
    bags -= bags.mean(axis=0)
    seen = np.array([looks[name] for name, _ in rows])
    weights = np.linalg.solve(bags.T @ bags + 10 * np.eye(len(vocabulary)), bags.T @ seen)
    return vocabulary, weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-6)


def words_found(rows_by_language, looks):
    english, english_looks = word_looks(rows_by_language["en"], looks)
    invented, invented_looks = word_looks(rows_by_language["xx"], looks)
    nearest = (english_looks @ invented_looks.T).argmax(axis=1)
    return sum(LEXICON.get(word) == invented[at] for word, at in zip(english, nearest, strict=True))


def test_pictures_tell_which_word_is_which(world, looks):
    assert words_found(captions(world), looks) >= len(LEXICON) - 1


def test_shuffled_pictures_tell_nothing(world, looks):
    rng = random.Random(0)
    mixed = {
        language: [
            (name, text)
            for (name, _), (_, text) in zip(rng.sample(rows, len(rows)), rows, strict=True)
        ]
        for language, rows in captions(world).items()
    }
    assert words_found(mixed, looks) <= 5


def test_no_picture_description_or_word_is_shared(world):
    rows = captions(world)
    to_english = {other: word for word, other in LEXICON.items()}
    described = [
        *(frozenset(words(text)) & LEXICON.keys() for _, text in rows["en"]),
        *({to_english[w] for w in words(text) if w in to_english} for _, text in rows["xx"]),
        *(frozenset(words(english)) & LEXICON.keys() for _, english in world.test_pairs),
    ]
    assert len(set(map(frozenset, described))) == len(described) == 2600
    pictures = {
        Path(world.data["images"], name).read_bytes() for name, _ in rows["en"] + rows["xx"]
    }
    assert len(pictures) == 2400
    english, invented = ({w for _, text in rows[key] for w in words(text)} for key in ("en", "xx"))
    assert not english & invented


def test_words_of_a_class_are_equally_frequent(world):
    counts = Counter(w for rows in captions(world).values() for _, t in rows for w in words(t))
    for word_class in WORD_CLASSES.values():
        assert len({counts[word] for word in [*word_class, *word_class.values()]}) == 1


def test_the_languages_order_their_words_differently():
    scene = Scene("two", "small", "red", "stars", "north", "tree", "sand")
    assert in_english(scene) == "Two small red stars lie north of the tree on sand."
    assert in_invented(scene) == "Henju mavu gomba vash venek mulgo ka dju quv ozdi esh."


def test_shuffling_changes_only_which_picture_a_caption_names(tmp_path):
    small = {"pictures_per_language": 20, "test_sentences": 5}
    plain = draw_world(tmp_path / "plain", **small)
    mixed = draw_world(tmp_path / "mixed", shuffle_pictures=True, **small)
    assert plain.test_pairs == mixed.test_pairs
    assert plain.test_pairs != draw_world(tmp_path / "other", seed=2, **small).test_pairs
    for language in ("en", "xx"):
        names, texts = zip(*captions(plain)[language], strict=True)
        mixed_names, mixed_texts = zip(*captions(mixed)[language], strict=True)
        assert texts == mixed_texts
        assert names != mixed_names and sorted(names) == sorted(mixed_names)
