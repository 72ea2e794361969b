"""Learning the limits from training text, and tuning on dev pairs."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from tfpivot.config import DecodingConfig
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Words
from tfpivot.decoding.interface import Values
from tfpivot.decoding.learning import learn_limits
from tfpivot.decoding.searcher import Found
from tfpivot.decoding.tuning import FEWEST_PAIRS, WIDE_BEAM, Tuner
from tfpivot.decoding.values import SearchValues

WORDS = [first + second for first in "bcdfg" for second in "aeiou"]
VOCABULARY = Words(["<pad>", "</s>", "<unk>", "<xx>", *WORDS])
SENTENCES = [random.Random(n).sample(WORDS, 3 + n % 4) for n in range(FEWEST_PAIRS)]


def ids(sentences):
    return VOCABULARY.ids([" ".join(words) for words in sentences])


def test_a_wordy_language_gets_room_for_its_words():
    wordy = [random.Random(n).sample(WORDS, 4 * len(words)) for n, words in enumerate(SENTENCES)]
    for paired in (True, False):
        values = learn_limits(ids(SENTENCES), ids(wordy), VOCABULARY, paired)
        assert values.length_ratio > 4 and 3 < values.usual_ratio < 4
    assert learn_limits(ids(wordy), ids(SENTENCES), VOCABULARY).length_ratio < 1


def test_a_language_may_repeat_what_it_repeats_beyond_its_source():
    tripled = [[words[0]] * 2 + words for words in SENTENCES]
    assert learn_limits(ids(SENTENCES), ids(tripled), VOCABULARY).extra_copies == 2
    assert learn_limits(ids(SENTENCES), ids(tripled), VOCABULARY, paired=False).extra_copies == 2
    assert learn_limits(ids(tripled), ids(tripled), VOCABULARY).extra_copies == 1


def test_one_faulty_pair_does_not_lift_the_limits():
    sources = SENTENCES * 20
    targets = [["ba"] * 200, *sources[1:]]
    clean, faulty = (learn_limits(ids(sources), ids(t), VOCABULARY) for t in (sources, targets))
    for name in ("length_margin", "extra_copies", "extra_span", "extra_times", "letter_copies"):
        assert getattr(faulty, name) == getattr(clean, name)


def test_stored_values_come_back_and_no_text_gives_the_defaults():
    values = learn_limits(ids(SENTENCES), ids(SENTENCES), VOCABULARY)
    assert SearchValues.model_validate_json(values.model_dump_json()) == values
    nothing = np.zeros([0, 1], np.int32)
    assert learn_limits(nothing, nothing, VOCABULARY) == SearchValues()


def tuned(words_written, pairs=FEWEST_PAIRS, reversible=True, **settings):
    """Tunes a search that copies so many of its source's six words, and pads with others."""

    def best(source, task):
        count = tf.cast(words_written(Values(task.values)), tf.int32)
        padded = tf.pad(source[:, :6], [[0, 0], [0, 20]], constant_values=END + 4)
        return Found(padded[:, None, :count], None, None, None)

    searcher = SimpleNamespace(
        may_rerank=True, settings=DecodingConfig(**settings), target=VOCABULARY, best=best
    )
    source = ids([random.Random(n).sample(WORDS, 6) for n in range(pairs)])
    start = SearchValues(brevity_penalty=0.5)
    return Tuner(searcher).tune(start, (3, 3), source, VOCABULARY.texts(source), reversible)


@pytest.mark.parametrize("right", [0.0, 0.5, 1.5])
def test_tuning_finds_the_right_length_and_keeps_the_plain_beam_where_nothing_gains(right):
    values = tuned(lambda values: 6 + 4 * (values.brevity_penalty - right))
    assert (values.brevity_penalty, values.beam_size, values.reverse_weight) == (right, 4, 0)


def test_a_wider_beam_is_chosen_where_it_gains_and_the_settings_allow_it():
    def wider_is_better(values):
        return 2 + values.beam_size / 2

    assert tuned(wider_is_better).beam_size == WIDE_BEAM
    assert tuned(wider_is_better, search="fast").beam_size == 4
    assert tuned(wider_is_better, beam_size=3).beam_size == 3
    assert tuned(wider_is_better, pairs=FEWEST_PAIRS - 1).beam_size == 4


def test_reranking_is_chosen_where_it_gains_and_the_network_knows_the_way_back():
    def reranking_is_better(values):
        return 4 + 4 * values.reverse_weight

    assert tuned(reranking_is_better).reverse_weight > 0
    assert tuned(reranking_is_better, reversible=False).reverse_weight == 0


def test_a_length_penalty_that_the_user_set_alone_decides_the_length():
    values = tuned(lambda values: 2 + 4 * values.brevity_penalty, length_penalty=2.0)
    assert (values.length_penalty, values.brevity_penalty) == (2.0, 0.0)
