import itertools
import json

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.text.languages import ENGLISH, strings
from tests.text.test_guarantees import SPANS, any_text, awkward_text
from tfpivot.errors import UserError
from tfpivot.text import ops
from tfpivot.text.cleaning import normalise
from tfpivot.text.profile import Profile
from tfpivot.text.slots import SLOTS
from tfpivot.text.span_patterns import span_pattern
from tfpivot.text.training_text import SentenceSplitter, find_spans, slotted

A, B, C = SLOTS[:3]
split = SentenceSplitter(ENGLISH)


@pytest.mark.parametrize(
    "paragraph",
    [
        'Dr. J. R. Smith came on 3. Mai. |He left! |"Why?" |No one knows.',
        "Take 1.5 l, e.g. water. |Take 5 ml. |Sleep.",
        "It is approx. Ten. |Mrs. Berg has plan B. |Good.",
        "It was number 12. |The end.",
        'a dog runs. |a cat sleeps... and "who?" she asks.',
        "See x.example/a.B?c=1. |Go home.|Then sleep.",
        "Il dit : « Viens. » |Elle vient.",
        "שלום לך. |מה שלומך?",
        "他说：“你好。”|再见！|好",
        "वह आया। |हम गए॥|ठीक",
        "ሰላም ነው፡፡ |ደህና ነኝ።|አዎ",
        "သူ လာသည်၊ စားသည်။ |ကောင်းသည်။",
        "ང་འགྲོ། །|ཁོ་ཡོད་འདུག |ལེགས་སོ།",
        "Τι κάνεις; |Καλά.",
        "Ես եկա: |Նա գնաց։",
        "წვიმს. |მზე არ ჩანს.",
    ],
)
def test_python_and_the_graph_find_the_same_sentences(with_slots, paragraph):
    text, sentences = paragraph.replace("|", ""), [part.strip() for part in paragraph.split("|")]
    assert split(text) == sentences
    assert strings(with_slots.read(tf.constant([text])).typed) == sentences


@given(any_text | awkward_text)
def test_splitting_loses_nothing(text):
    text = normalise(text)
    assert "".join(split(text)).replace(" ", "") == text.replace(" ", "")


@given(awkward_text | st.lists(st.sampled_from([*SPANS, " ", "é", "a", "."])).map("".join))
def test_python_and_the_graph_find_the_same_spans(text):
    text = normalise(text)
    found, kinds = ops.find_protected(tf.constant([text]), span_pattern())
    in_graph = list(zip(strings(found.spans), strings(kinds), strict=True))
    assert [(span.text, span.mark) for span in find_spans(text)] == in_graph


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("50% der 100%ig, 5%s", ["50%", "100%", "5%s"]),
        ("(see https://x.example/a), ok", ["https://x.example/a"]),
        ("见https://x.example了解", ["https://x.example"]),
        ("ב-5 or -5 at +49 30 1234", ["5", "-5", "+49 30 1234"]),
        ("COVID-19 in 2020 150 times", ["COVID-19", "2020", "150"]),
        ("it`s a < b, don`t > go.Home", []),
    ],
)
def test_where_spans_end(text, spans):
    assert [span.text for span in find_spans(text)] == spans


def test_shared_spans_become_slots_in_the_sources_order():
    assert slotted("%s has 3 of 12, or 3", "3 von zwölf hat %s, 3 4") == (
        f"{A} has {B} of 12, or {C}",
        f"{B} von zwölf hat {A}, {C} 4",
    )
    assert slotted("A <b>dog</b>.", f"<b>Hund</b> {C}") == (f"A {A} dog {B}.", f"{A} Hund {B}")
    many = " x ".join(map(str, range(10)))
    assert slotted(many, many)[1] == " x ".join([*SLOTS, "8", "9"])


def test_a_word_that_often_ends_a_sentence_is_no_abbreviation():
    lines = ["O geldi idi. Biz gittik idi."] * 30 + ["Elma vb. meyve aldı idi."] * 3
    assert Profile.learn(lines).abbreviations == ["vb"]


def test_an_unseen_word_that_ends_as_none_does_is_an_abbreviation():
    words = map("".join, itertools.product("bdgklmnprst", "aeiou", "bdgklmnprst", "aeiou"))
    splitter = SentenceSplitter(Profile.learn([f"Ba {word}." for word in words]))
    assert splitter("Ba tesk. Lomu zima. Kela.") == ["Ba tesk. Lomu zima.", "Kela."]


def test_a_profile_survives_storage_and_names_another_version():
    stored = json.loads(json.dumps(ENGLISH.to_dict()))
    assert Profile.from_dict(stored) == ENGLISH
    with pytest.raises(UserError, match="another version"):
        Profile.from_dict(stored | {"format": 2})


def test_a_vocabulary_alone_gives_a_profile():
    profile = Profile.learn([], ["<unk>", "<0x41>", "▁der", "▁Hund", "▁Der", "’", "'", "▁", "ö"])
    assert sorted(profile.words) == ["Hund", "der"] and profile.apostrophes == "’"
    assert "Ö" in profile.characters and not set("<x4▁") & set(profile.characters)


@pytest.mark.parametrize("language", ["shn_Mymr", "dzo_Tibt"])
def test_real_paragraphs_split_at_their_scripts_terminal(shared_data, language):
    text = (shared_data / "formats" / f"nllb-seed.{language}.txt").read_text("utf-8")
    lines = [normalise(line) for line in text.splitlines()]
    splitter = SentenceSplitter(Profile.learn(lines))
    pairs = [(first, second) for first, second in itertools.pairwise(lines) if first[-1] in "။།"]
    right = [splitter(f"{a} {b}") == splitter(a) + splitter(b) for a, b in pairs]
    assert len(right) > 100 and sum(right) >= 0.9 * len(right)
