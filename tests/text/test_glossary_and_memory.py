import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfpivot.text import marks
from tfpivot.text.cleaning import normalise
from tfpivot.text.glossary import Glossary
from tfpivot.text.memory import Memory

TERMS = {
    "well": "Brunnen",
    "water well": "Wasserloch",
    "well pump station": "Pumpwerk",
    "Polish": "polnisch",
    "polish": "Politur",
    "US": "USA",
    "doctor's note": "Attest",
    "ışık": "Licht",
    "井戸": "Brunnen",
    "井戸水": "Brunnenwasser",
    "น้ำ": "Wasser",
    "מים": "Wasser",
    "ᎠᎹ": "Wasser",
    "पानी": "Wasser",
    "ne": "ich",
}


@pytest.fixture(scope="module")
def marked():
    glossary = Glossary(TERMS, letter_marks="+")
    mark = tf.function(glossary.mark_terms, [tf.TensorSpec([None], tf.string)], autograph=False)
    brackets = str.maketrans({marks.TERM_START: "[", marks.TERM_END: "]"})
    return lambda texts: [text.decode().translate(brackets) for text in mark(texts).numpy()]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A well, a WELL and a Well.", "A [Brunnen], a [Brunnen] and a [Brunnen]."),
        ("Farewell to wells", "Farewell to wells"),
        ("the water well is dry", "the [Wasserloch] is dry"),
        ("a water well pump station", "a water [Pumpwerk]"),
        ("well well", "[Brunnen] [Brunnen]"),
        ("Polish polish", "[polnisch] [Politur]"),
        ("Tell us of the US", "Tell us of the [USA]"),
        ("a doctor’s note", "a [Attest]"),
        ("IŞIK", "[Licht]"),
        ("この井戸水と井戸のwellです", "この[Brunnenwasser]と[Brunnen]の[Brunnen]です"),
        ("ดื่มน้ำเย็น", "ดื่ม[Wasser]เย็น"),
        ("מים חמים", "[Wasser] חמים"),
        ("ᎠᎹ ᎠᎹᏱ", "[Wasser] ᎠᎹᏱ"),
        ("पानी पानीपत", "[Wasser] पानीपत"),
        ("ne ne+ki", "[ich] ne+ki"),
    ],
)
def test_terms_are_whole_words_and_the_longest_wins(marked, sentence, expected):
    assert marked([sentence]) == [expected]


def test_a_term_does_not_run_into_the_next_sentence(marked):
    assert marked(["water ", "well", "", "井", "戸"]) == ["water ", "[Brunnen]", "", "井", "戸"]
    assert marked(tf.constant([], tf.string)) == []


def test_an_overlong_term_is_named(caplog):
    Glossary({"very " * 40 + "long": "lang"})
    assert "put it in the memory" in caplog.text


def test_an_answer_keeps_the_white_space_around_its_text():
    memory = Memory({"Café au lait": "Milchkaffee"})
    texts = ["\n\t Cafe\u0301\u00a0 au\nlait \r\n", "café au lait", "", " "]
    assert memory.recall(tf.constant(texts)).numpy().tolist() == [
        b"\n\t Milchkaffee \r\n",
        b"",
        b"",
        b"",
    ]


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from(" \x1c\x85\u2003e\u0301"))))
def test_the_memory_cleans_text_as_the_readers_do(texts):
    texts = [text for text in texts if normalise(text)]
    memory = Memory(dict.fromkeys(map(normalise, texts), "found"))
    assert all(
        b"found" in answer for answer in memory.recall(tf.constant(texts, tf.string)).numpy()
    )
