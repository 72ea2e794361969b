"""What holds for any weights. The network is a table, so that a test can make it want anything."""

import itertools
import re
from collections import Counter
from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.decoding.stand_ins import UNRULED, Bigrams, traced, words
from tests.networks.tiny import tiny_network
from tfpivot.config import DecodingConfig, VocabularyConfig
from tfpivot.data.tokens import END, FIRST_TAG
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.decoding.repeats import measure_repeats
from tfpivot.decoding.searcher import Searcher, Task
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS, SearchValues
from tfpivot.text.slots import SLOTS

TEXT = ["Sa tat ata at ta go on now.", "Sat atat tata go, 10 01 no."] * 3
VOCABULARY = Vocabularies.learn({"xx": TEXT}, VocabularyConfig(size=320), joint=True)["xx"]
ID = {piece: n for n, piece in enumerate(VOCABULARY.pieces())}
NETWORK = Bigrams(VOCABULARY.size)
STRICT = SearchValues(extra_span=4, extra_times=2, repeat_penalty=0)
KINDS = ["greedy", "beam", "alternatives", "reference"]
SYLLABLES = ["a", "t", "at", "ta", "▁go", "▁", ".", *SLOTS[:3]]


def make_searcher(decoder=NETWORK, **chosen):
    return Searcher(decoder, VOCABULARY, VOCABULARY, [FIRST_TAG], DecodingConfig(**chosen))


@pytest.fixture(scope="module")
def searches():
    searcher = make_searcher()
    return {
        "greedy": traced(searcher.greedy),
        "beam": traced(searcher.best),
        "alternatives": traced(partial(searcher.alternatives, count=5)),
        "reference": traced(make_searcher(search="reference").best),
    }


def wanting(*pieces, ending=10.0):
    """Sets the network to write `pieces` in turn, and else to end."""
    table = np.zeros(NETWORK.table.shape, np.float32)
    table[:, END] = ending
    for last, wanted in itertools.pairwise(["<xx>", *pieces]):
        table[ID[last], ID[wanted]] = 30
    NETWORK.table.assign(table)


def translate(search, text, values=STRICT):
    return VOCABULARY.texts(search(VOCABULARY.ids([text]), values).tokens[0].numpy())[0]


def plain_repeats(row):
    """`measure_repeats`, the slow way."""
    phrases = [(i, j) for i in range(len(row)) for j in range(i + 1, len(row) + 1)]
    counts = Counter(tuple(row[i:j]) for i, j in phrases)
    copies = max(
        next(k for k in itertools.count(1) if row[i : i + (k + 1) * (j - i)] != row[i:j] * (k + 1))
        for i, j in phrases
    )
    span = max((len(phrase) for phrase, count in counts.items() if count > 1), default=0)
    return copies, span, max(Counter(itertools.pairwise(row)).values(), default=1)


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=12), min_size=1, max_size=3))
def test_repeats_are_measured_rightly(rows):
    measured = measure_repeats(tf.ragged.constant(rows, tf.int32).to_tensor())
    assert list(zip(*(part.numpy() for part in measured), strict=True)) == [
        plain_repeats(row) for row in rows
    ]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(
    seed=st.integers(0, 1000),
    favourites=st.sets(st.sampled_from(SYLLABLES), min_size=1),
    slots=st.lists(st.sets(st.sampled_from(SLOTS)), min_size=1, max_size=3),
)
def test_no_weights_make_a_loop_or_lose_a_slot(searches, kind, seed, favourites, slots):
    table = np.random.default_rng(seed).normal(0, 3, NETWORK.table.shape)
    table[:, [ID[piece] for piece in favourites]] += 20
    table[:, ID["0"]] = -20  # it has leeway
    NETWORK.table.assign(table.astype(np.float32))
    source = VOCABULARY.ids(["go on" + "".join(sorted(own)) for own in slots])
    for tokens, own in zip(searches[kind](source, STRICT).tokens, slots, strict=True):
        for text in VOCABULARY.texts(tokens.numpy()):
            assert sorted(letter for letter in text if letter in SLOTS) == sorted(own)
            assert not re.search(r"([^\ufffd]{1,12})\1{3}", text)


@pytest.mark.parametrize("kind", ["greedy", "beam"])
@given(seed=st.integers(0, 1000), favourites=st.integers(1, 5))
def test_no_weights_repeat_more_tokens_than_the_values_allow(searches, kind, seed, favourites):
    table = np.random.default_rng(seed).normal(0, 1, NETWORK.table.shape)
    table[:, [ID[piece] for piece in SYLLABLES[:favourites]]] += 20
    table[:, ID["0"]] = -20  # it has leeway
    NETWORK.table.assign(table.astype(np.float32))
    values = STRICT.model_copy(update={"letter_copies": 999})
    (row,) = words(searches[kind](VOCABULARY.ids(["go on now."]), values).tokens[0])
    copies, span, _ = plain_repeats(row)
    assert copies <= 1 + values.extra_copies and span <= values.extra_span
    triples = Counter(zip(row, row[1:], row[2:], strict=False))
    assert max(triples.values(), default=0) <= 1 + values.extra_times


def test_an_untrained_network_loops_only_without_the_rules():
    network = tiny_network("transformer", size=VOCABULARY.size)
    search = traced(make_searcher(network.step_decoder()).best)
    source = VOCABULARY.ids(["go on", f"Sa {SLOTS[0]} now.", "no"])
    free, ruled = (words(search(source, values).tokens[:, 0]) for values in (UNRULED, STRICT))
    assert max(plain_repeats(row)[0] for row in free) > 2
    assert max(plain_repeats(row)[0] for row in ruled) <= 2
    assert [row.count(ID[SLOTS[0]]) for row in ruled] == [0, 1, 0]


def test_a_word_is_repeated_as_far_as_the_source_and_the_language_do(searches):
    wanting("▁go", "▁go")
    assert translate(searches["greedy"], "no") == "go go"
    assert translate(searches["greedy"], "on on on") == "go go go"
    reduplicating = STRICT.model_copy(update={"extra_copies": 2})
    assert translate(searches["greedy"], "no", reduplicating) == "go go go"


def test_a_loop_inside_a_word_is_dropped_however_it_is_spelt(searches):
    wanting("▁Sa", "t", "at", "a", "ta", "tat", "▁go")
    assert translate(searches["greedy"], "no", UNRULED) == "Satatatatat go"
    assert translate(searches["greedy"], "no") == "Satatata go"


def test_a_round_number_is_no_loop(searches):
    wanting("1", "0", "0")
    assert re.fullmatch("10{9,12}", translate(searches["greedy"], "no"))


@pytest.mark.parametrize("kind", KINDS)
def test_a_slot_stays_where_it_was_put_and_a_forgotten_one_ends_the_sentence(searches, kind):
    wanting("▁go", SLOTS[1], "▁on", ".")
    expected = f"go{SLOTS[1]} on {SLOTS[0]}."
    assert translate(searches[kind], f"{SLOTS[0]} no {SLOTS[1]}") == expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_length_limit_comes_from_the_values_and_reaching_it_shows(searches, kind):
    wanting(*(f"<0x{byte:X}>" for byte in range(0x41, 0x5B)), ending=-30)
    NETWORK.table[ID["<0x5A>"], END].assign(30)
    source = VOCABULARY.ids(["no"])
    tight = searches[kind](source, SearchValues(length_ratio=3, length_margin=10))
    assert tight.cut[0, 0] and len(words(tight.tokens[0])[0]) < 27
    ample = searches[kind](source, SearchValues(length_ratio=10, length_margin=20))
    assert not ample.cut[0, 0]
    assert VOCABULARY.texts(ample.tokens[0].numpy())[0] == "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def test_the_cost_grows_with_the_source_and_the_alternatives_up_to_a_bound():
    searcher, task = make_searcher(), Task(FIRST_TAG, FIRST_TAG, SearchValues().vector())
    source = tf.sequence_mask([2, 20, 200, 257], dtype=tf.int32)
    short, middling, long, longest = costs = searcher.cost(source, task).numpy()
    assert short < middling < long == longest
    np.testing.assert_allclose(searcher.cost(source, task, 16), 4 * costs)


def test_the_longest_source_gives_no_more_than_the_most_tokens(searches):
    wanting("▁go", ".")
    found = searches["greedy"](VOCABULARY.ids(["go " * 256]), STRICT)
    assert found.tokens.shape[2] == MAX_OUTPUT_TOKENS


@pytest.mark.parametrize("kind", KINDS)
def test_no_sentences_give_no_translations(searches, kind):
    assert len(searches[kind](tf.zeros([0, 1], tf.int32), STRICT).tokens) == 0


def test_a_network_that_would_hang_the_search_is_refused():
    class Branching(Bigrams):
        def step(self, tokens, *rest):
            tokens = tf.cond(tf.size(tokens) > 1, lambda: tokens, lambda: tokens + 1)
            return super().step(tokens, *rest)

    with pytest.raises(TypeError, match=r"tf\.cond"):
        traced(make_searcher(Branching(VOCABULARY.size)).best)(VOCABULARY.ids(["no"]), STRICT)
