import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.paired_lexicon import entries_from_pairs
from tfpivot.alignment.planting import WordAligner
from tfpivot.alignment.units import Segmenter
from tfpivot.text.cleaning import normalise
from tfpivot.text.slots import SLOTS

COLOURS = {"red": "zum", "blue": "kol", "green": "vip"}
ANIMALS = {"dog": "moro", "cat": "tilu", "bird": "fepa"}
DEEDS = {"runs": "nek", "sits": "jaw", "eats": "yob"}
PAIRS = [
    (f"The {colour} {animal} {deed}.", f"{c.title()} {b} {a}.")
    for colour, a in COLOURS.items()
    for animal, b in ANIMALS.items()
    for deed, c in DEEDS.items()
]
WORDS = COLOURS | ANIMALS | DEEDS
SEGMENTERS = tuple(map(Segmenter, zip(*PAIRS, strict=True)))
seeds = st.integers().map(random.Random)


@pytest.fixture(scope="module")
def entries():
    return entries_from_pairs(SEGMENTERS, PAIRS, [("old wolf", "gusi")])


def test_pairs_and_a_dictionary_give_a_lexicon_both_ways(entries):
    forward, backward = entries
    assert {word: forward[word][0][0] for word in WORDS} == WORDS
    assert all(backward[translation][0][0] == word for word, translation in WORDS.items())
    assert forward["."] == [(".", 1.0)] and backward["gusi"] == [("old wolf", 1.0)]


def test_a_word_seen_once_does_not_explain_the_rest_of_its_sentence():
    pairs = [*PAIRS, ("The red zebra runs.", "Nek dax zum.")]
    forward, _ = entries_from_pairs(SEGMENTERS, pairs, [])
    assert [word for word, _ in forward["zebra"]] == ["dax"]


@given(text=st.text(max_size=30), number=st.integers(0, 99_999), rng=seeds)
def test_noise_never_loses_a_number_a_slot_or_a_name(entries, text, number, rng):
    glosser = Glosser(*SEGMENTERS, entries[0])
    text = normalise(f"{text} red Okonkwo dog {number} {SLOTS[1]} .")
    (noisy,) = glosser.noisy([text], rng)
    assert str(number) in noisy and "Okonkwo" in noisy and SLOTS[1] in noisy
    assert glosser.loses_something(text, "moro")


def test_missing_words_are_counted_by_how_sure_the_lexicon_is():
    source, target = Segmenter(["Der Hund rennt schnell."]), Segmenter(["The dog is running fast."])
    entries = {
        "der": [("the", 0.6), ("", 0.4)],
        "hund": [("dog", 0.9), ("hound", 0.1)],
        "rennt": [("running", 0.5)],
    }
    translations = ["A hound is running.", "The dog sits.", "The cat is running.", "A cat sits."]
    glosser = Glosser(source, target, entries)
    missing = [glosser.missing_words("Der Hund rennt.", text) for text in translations]
    assert missing == pytest.approx([0, 0.5, 0.9, 1.4])


def meaning(text, words):
    return sorted(
        words.get(word, word) for word in text.lower().rstrip(".").split() if word != "the"
    )


@given(pair=st.sampled_from(PAIRS), count=st.integers(1, 5), rng=seeds)
def test_a_planted_or_cut_pair_is_still_a_translation(entries, pair, count, rng):
    aligner, slots = WordAligner(*SEGMENTERS, entries[0]), SLOTS[:count]
    planted = aligner.planted(pair, [(slot, slot) for slot in slots], rng)
    assert all(side.count(slot) == 1 for side in planted for slot in slots)
    wrapped = [side.split(SLOTS[0])[1] for side in aligner.wrapped(pair, SLOTS[0], SLOTS[0], rng)]
    for source, target in (planted, wrapped, aligner.fragment(pair, rng)):
        assert meaning(source, WORDS) == meaning(target, {}) != []
