import random

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from tests.toys import WORDS, meanings, say
from tfpivot.alignment import matching, profiles
from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import Lexicon, Side, learn_lexicon
from tfpivot.alignment.spelling import letter_map
from tfpivot.alignment.units import Segmenter

UNSPACED = [
    "红色",
    "蓝色",
    "绿色",
    "黑色",
    "小狗",
    "猫咪",
    "飞鸟",
    "金鱼",
    "奔跑",
    "坐着",
    "吃饭",
    "睡觉",
]


def side(language, speak, pictured=150):
    chosen = meanings(400, random.Random(language))
    texts = [speak(meaning) for meaning in chosen]
    pictures = np.array(
        [np.bincount(meaning, minlength=12) for meaning in chosen[:pictured]], np.float32
    )
    return Side(language, Segmenter(texts), texts, texts[:pictured], pictures.reshape(-1, 12))


def english(pictured=150):
    return side("en", lambda meaning: say(meaning, "en"), pictured)


def best(lexicon, direction, words):
    return [lexicon.entries[direction][word][0][0] for word in words]


def test_pictures_match_words_across_alphabets():
    lexicon = learn_lexicon((english(), side("yy", lambda m: say(m, "yy"))), [], [], spelling=True)
    assert best(lexicon, ("yy", "en"), WORDS["yy"]) == WORDS["en"]
    assert best(lexicon, ("en", "yy"), WORDS["en"]) == WORDS["yy"]
    assert Lexicon.from_json(lexicon.to_json()) == lexicon


def test_a_script_without_spaces_is_matched_by_words():
    chinese = side("zh", lambda meaning: "".join(UNSPACED[n] for n in meaning) + "。")
    lexicon = learn_lexicon((english(), chinese), [], [], spelling=True)
    translator = Glosser(english().segmenter, chinese.segmenter, lexicon.entries["en", "zh"])
    assert translator.plain("Red dog sleeps.") == "红色小狗睡觉。"


def test_parallel_text_stands_in_for_pictures():
    pairs = [(say(m, "en"), say(m, "yy")) for m in meanings(60, random.Random(0))]
    lexicon = learn_lexicon(
        (english(0), side("yy", lambda m: say(m, "yy"), 0)), [], pairs, spelling=True
    )
    assert best(lexicon, ("yy", "en"), WORDS["yy"]) == WORDS["en"]


def test_compounds_split_and_text_is_written_back_in_its_usual_form():
    texts = [
        "Der Fußball (rot) fliegt.",
        "Ein Spieler lacht, l'ami weint.",
        "Ein Fußball, ein Spieler.",
    ] * 6
    segmenter = Segmenter(texts)
    assert segmenter.units("Ein Fußballspieler.") == ["ein", "fußball", "spieler", "."]
    for text in texts[:3]:
        assert segmenter.join(map(segmenter.form, segmenter.units(text))) == text


def test_the_letters_of_another_alphabet_are_learned_from_cognates():
    cipher = str.maketrans("abdehlmnorst", "абдехлмнорст")
    cognates = [
        "hand",
        "ball",
        "meter",
        "hotel",
        "band",
        "sand",
        "rose",
        "lasso",
        "model",
        "salat",
        "metal",
        "drama",
        "start",
        "base",
    ]
    pairs = [(word.translate(cipher), word) for word in cognates] + [
        ("хос", "table"),
        ("мод", "green"),
    ]
    assert "хандел".translate(letter_map(pairs, set("абдехлмнорст"))) == "handel"


def test_candidates_do_not_depend_on_the_block_size(monkeypatch):
    scores = np.random.default_rng(0).random((70, 90), np.float32)
    whole = matching.candidates(lambda columns: scores[:, columns].T, scores.shape)
    monkeypatch.setattr(matching, "BLOCK_CELLS", 500)
    blocked = matching.candidates(lambda columns: scores[:, columns].T, scores.shape)
    np.testing.assert_allclose(blocked.toarray(), whole.toarray(), atol=1e-6)
    assert whole.nnz <= (70 + 90) * matching.CANDIDATES


def test_the_ridge_solver_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    bags, targets = (rng.random((200, 30)) < 0.2).astype(np.float32), rng.normal(size=(200, 4))
    expected = Ridge(profiles.RIDGE).fit(bags, targets).coef_.T
    np.testing.assert_allclose(
        profiles._ridge(sparse.csr_matrix(bags), targets, 40), expected, atol=1e-4
    )
