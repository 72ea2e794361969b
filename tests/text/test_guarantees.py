"""What holds for any text, whatever the network writes."""

import random
import re

import regex
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.text.languages import MOST_TOKENS, read, strings, translate, translate_all
from tfpivot.text.cleaning import normalise
from tfpivot.text.slots import SLOTS

SPANS = [
    *["4,75", "88012", "31.12.1999", "23:59", "$1,300.25", "-40°", "0171 5550123", "1\u00a0000"],
    *["https://x.example/a_(b)?c=d&e", "ida@mail.example", "notes.pdf", "@ida_b"],
    *["%s", "%2$d", "%(who)s", "%.3f", "{who}", "{{ it }}", "${sum}", "[X61X]", "{n, one {a}}"],
    *["&nbsp;", "👩🏽\u200d🔬", "🇰🇪", "Ярослав", "Þórður", "猫", "NASA", "<img src='a. B'/>"],
]
WORDS = ["the", "dog", "runs", "cat", "Anna", "sleeps,", "park.", "The", "ball?", '"hello"', "RED"]
JUNK = [*SLOTS, *SPANS, "7", "23", "45", ".", ",", " ", " ", "\n", "\x01", "{", "}", '"', "ab"]
any_text = st.text(st.characters(codec="utf-8"), max_size=60)
awkward_text = st.lists(
    st.sampled_from([*JUNK, *WORDS, *"<>*\t。“\u00ad\u0301\x10▁-'", "<b>", "</b>", "<br>", "1. "]),
    max_size=40,
).map("".join)


def networks(seed):
    """One that copies, and others that drop, double, shuffle and invent."""
    chance = random.Random(seed)
    return [
        str,
        lambda _: "",
        lambda _: "word",
        lambda clean: f"{clean} {clean}",
        lambda clean: " ".join(reversed(clean.split())),
        lambda clean: "x" + "".join(chance.sample(clean, len(clean))),
        lambda clean: "x " + " ".join(chance.choices(JUNK + clean.split(), k=12)),
        lambda _: "x" + "".join(chance.choices([*SLOTS, "7", ",", "."], k=12)),
    ]


@st.composite
def planted(draw):
    spans = draw(st.lists(st.sampled_from(SPANS), unique=True, max_size=12))
    words = draw(st.lists(st.sampled_from(WORDS), min_size=len(spans) + 1, max_size=30))
    parts = [[word] for word in words]
    for part, span in zip(draw(st.permutations(parts)), spans, strict=False):
        part.append(span)
    return " ".join(word for part in parts for word in part), spans


@given(planted(), st.integers())
def test_spans_come_through_once_and_unchanged(either, sample, seed):
    text, spans = sample
    *plain, inventing, digits = translate_all(either, [text], *networks(seed))[0]
    for span in spans:
        # What it invents in another sentence is no damage to this one.
        assert span in inventing
        for translation in [*plain, digits]:
            assert translation.count(span) == 1
            if span[-1].isdigit():
                assert re.search(rf"(?<!\d)(?<!\d[.,]){re.escape(span)}(?![.,]?\d)", translation)


@given(st.lists(st.sampled_from([*WORDS, "open", "open", "close", "88012"])), st.integers())
def test_tags_stay_in_order(either, parts, seed):
    opened, words = [], []
    for number, part in enumerate([*parts, *["close"] * parts.count("open")]):
        if part == "open":
            opened.append(f"g{number}")
            words.append(f"<{opened[-1]}>")
        elif part != "close" or opened:
            words.append(f"</{opened.pop()}>" if part == "close" else part)
    tags = [word for word in words if word[0] == "<"]
    for translation in translate_all(either, [" ".join(words)], *networks(seed))[0]:
        assert re.findall("<[^<>]*>", translation) == tags


@settings(max_examples=150)
@given(st.lists(any_text | awkward_text, max_size=3), st.integers())
@example(["a" * 700, "dog, " * 200, "1a" * 100, "e" + "\u0301" * 300, "", f"a {SLOTS[1]} dog"], 0)
def test_any_text_is_read_within_the_limits_and_keeps_its_lines(either, texts, seed):
    reading = either.read(tf.constant(texts, tf.string))
    for clean in strings(reading.clean):
        assert len(clean.encode()) <= MOST_TOKENS and clean == normalise(clean)
        slots = [character for character in clean if character in SLOTS]
        assert slots == list(SLOTS[: len(slots)])
    for text, translations in zip(
        texts, translate_all(either, texts, *networks(seed)), strict=True
    ):
        for translation in translations:
            for kept in [r"[\n\r\t\u2028]", f"[{''.join(SLOTS)}]"]:
                assert sorted(re.findall(kept, translation)) == sorted(re.findall(kept, text))
            assert translation == text or not re.search(r"[\x00-\x08\x0e-\x1f]", translation)


@given(st.text(st.characters(codec="utf-8", exclude_categories=["L", "Cn"])))
def test_text_without_letters_comes_back_as_it_is(with_slots, text):
    assert read(with_slots, text) == []
    assert translate(with_slots, text) == text


@given(any_text | awkward_text)
def test_a_network_that_copies_loses_no_letter_or_digit(with_slots, text):
    def essence(text):
        folded = normalise(normalise(text).replace("\u00ad", "").upper().casefold())
        return regex.findall(r"[\p{LC}\p{Lo}\pN]", folded)

    assert essence(translate(with_slots, text)) == essence(text)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "  ", "- ", "\t• ", "12. ", "b) ", "* ", "> ", "🎉 ", "<li>"]),
            st.lists(st.sampled_from(["A dog runs.", "the cat sleeps!"]), min_size=1, max_size=3),
            st.sampled_from(["\n", "\r\n", " \n\n", "\t", "<br/>", " 🎉\n", "</p>"]),
        )
    )
)
def test_every_sentence_is_translated_in_its_place(with_slots, lines):
    text = "".join(start + "  ".join(sentences) + end for start, sentences, end in lines)
    wanted = text.replace("A dog runs.", "One.").replace("the cat sleeps!", "two!")
    assert (
        translate(with_slots, text, {"A dog runs.": "One.", "The cat sleeps!": "Two!"}.get)
        == wanted
    )
