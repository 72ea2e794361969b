import numpy as np
import pytest

from tests.corpus.reading import load, numbered
from tfpivot.corpus.keys import sentence_key
from tfpivot.corpus.seen import SentenceSet
from tfpivot.errors import UserError

EN_DE = ("en", "de")


@pytest.mark.parametrize(
    ("one", "copy"),
    [
        ("L'eau est-elle bonne?", "l’ eau est - elle bonne ?"),
        ('She said "stop" twice.', "She said ‘stop’ twice"),
        ("Don't go there today.", "Dont go there today…"),
        ("« Viens ! »", "'viens'"),
        ("J’ai vu.", "j' ai vu ."),
        ("paʼa", "Pa'a!"),
        ("水开了，请关火。", "水 开 了, 请 关 火"),
        ("İYİ KIZ", "iyi kız"),
        ("Brun\u00adnen", "Brunnen"),
        ("? !", "?!"),
    ],
)
def test_copies_share_a_key(one, copy):
    assert sentence_key(one) == sentence_key(copy)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pa'a", "paa"),
        ("ta'", "ta"),
        ("!gû", "gû"),
        ("ta:k", "tak"),
        ("2.5 ml", "25 ml"),
        ("m+k+ p+tiuyu uki", "mk ptiuyu uki"),
        ("ọ̀rọ̀", "ọrọ"),
        ("किला", "केला"),
        ("?", "..."),
    ],
)
def test_marks_that_spell_a_word_tell_keys_apart(one, other):
    assert sentence_key(one) != sentence_key(other)


def test_near_copies_leave_the_pairs_and_the_dictionary(bitext):
    corpus, inspection = load(
        "grounded",
        parallel=bitext("p.tsv", [("the well is dry .", "a"), ("the well is wet .", "b")]),
        dictionary=bitext("w.tsv", [("run", "laufen"), ("well", "Brunnen")]),
        test=bitext("t.tsv", [("“The well is dry!”", "c"), ("Run!", "Lauf!")]),
    )
    assert corpus.parallel.pairs(EN_DE) == [("the well is wet .", "b")]
    assert corpus.dictionary.pairs(EN_DE) == [("well", "Brunnen")]
    assert inspection.as_json()["leaks"]["test"] == 2


def captioned(write, first_german_picture):
    return [
        {
            "language": language,
            "path": write(
                f"{language}.tsv", "".join(f"{first + n}.jpg\tText {n}\n" for n in range(50))
            ),
        }
        for language, first in (("en", 0), ("de", first_german_picture))
    ]


def test_a_held_out_caption_leaves_the_plain_text(write):
    copies = write("m.txt", "".join(f"text {n}.\n" for n in range(50)))
    corpus, _ = load(
        "grounded", captions=captioned(write, 50), monolingual=[{"language": "de", "path": copies}]
    )
    held = {sentence_key(caption.text) for caption in corpus.dev_captions["de"]}
    assert len(held) == 2 and len(corpus.monolingual["de"]) == 48
    assert not held & set(map(sentence_key, corpus.training_text("de")))


def test_captions_of_the_same_pictures_are_called_parallel_data(write):
    assert not load("grounded", captions=captioned(write, 50))[1].warnings
    (warning,) = load("grounded", captions=captioned(write, 20))[1].warnings
    assert "30 of its 50 pictures also have en captions" in warning


def test_what_an_earlier_run_saw_is_not_scored(bitext, tmp_path):
    rows = numbered(400)
    earlier, _ = load("supervised", parallel=bitext("a.tsv", rows[:300]))
    SentenceSet.trained_on(earlier).save(tmp_path / "seen.npz")
    seen, taught = SentenceSet.load(tmp_path / "seen.npz"), earlier.parallel.pairs(EN_DE)
    assert seen.has("en", taught[0][0].upper()) and not seen.has("de", taught[0][0])

    test = bitext("t.tsv", [taught[0], ("new", "neu")])
    corpus, inspection = load("supervised", seen=seen, parallel=bitext("b.tsv", rows), test=test)
    assert corpus.dev and not set(corpus.dev.pairs(EN_DE)) & set(taught)
    assert corpus.test.pairs(EN_DE) == [("new", "neu")]
    assert inspection.sources[1].dropped == {"seen by the earlier run": 1}


def test_sets_unite_and_a_bad_file_is_refused(tmp_path):
    first, second, path = SentenceSet(), SentenceSet(), tmp_path / "seen.npz"
    first.save(path)
    assert not SentenceSet.load(path).has("en", "a")
    first.add(EN_DE, [("a", "b")])
    second.add(["en"], [("c",)])
    rows = [("a", "x"), ("c", "x"), ("b", "a")]
    assert (first | second).meets(EN_DE, rows).tolist() == [True, True, False]
    assert not first.has("en", "c")

    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UserError, match="unreadable"):
        SentenceSet.load(path)
    np.savez(path, tfpivot_format=2)
    with pytest.raises(UserError, match="newer tfpivot"):
        SentenceSet.load(path)
