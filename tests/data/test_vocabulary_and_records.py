import logging
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from tfpivot.config import TrainingConfig, VocabularyConfig
from tfpivot.data import records as records_module
from tfpivot.data.examples import lengths
from tfpivot.data.records import RecordStore
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.text import typography
from tfpivot.text.cleaning import normalise
from tfpivot.text.slots import SLOTS

TEXT = ["The dog runs.", "A Dog sleeps, the cat runs.", "The cat sees Anna and a dog."] * 5
PAIRS = [("dog " * (n % 7 + 1) + str(n), "cat " * (n % 5 + 1) + str(n)) for n in range(250)]
any_text = st.text(st.characters(codec="utf-8"), max_size=40)


@pytest.fixture(scope="module")
def vocabularies():
    return Vocabularies.learn(
        {"a": TEXT, "b": TEXT}, VocabularyConfig(), joint=True, with_slots=False
    )


def decoded(vocabularies, examples):
    sides = examples["source"], examples["target"][:, 1:]
    return list(zip(*(vocabularies["a"].texts(np.asarray(ids)) for ids in sides), strict=True))


@given(text=any_text)
@example(text="می\u200cخواهم 猫 <a> </s> <unk> 👩\u200d🔬 ﬁ①")
def test_any_text_survives_the_vocabulary_and_the_records(vocabularies, tmp_path_factory, text):
    text = normalise(text.replace("▁", " "))  # SentencePiece's own sign for a space
    store = RecordStore(tmp_path_factory.mktemp("records"), vocabularies)
    records = store.records("one", ("a", "b"), [(text, text)])
    assert decoded(vocabularies, records.slice(0, 1)) == [(text, text)]


@given(any_text)
@example("\ufeffe\u0301\u00a0a\u2028b\x85c\rd\x1ce ")
def test_the_graph_normalises_as_the_readers_do(text):
    assert typography.normalise(tf.constant([text])).numpy()[0].decode() == normalise(text)


@pytest.fixture(scope="module")
def folding():
    texts = [*TEXT, "Ẓriɣ straße ǆa ıslak σας"]
    learned = Vocabularies.learn({"a": texts}, VocabularyConfig(fold_capitals=True), joint=True)
    return Vocabularies.from_json(learned.to_json())["a"]


@given(any_text | st.text("⇧ DdOoGgẒẓRrSsßǄǅǆAaIıΣσςα", max_size=12))
@example("⇧ dog ⇧Dog ⇧⇧ DOG McDog Ẓriɣ ⇧")
def test_any_text_survives_the_folding_of_capitals(folding, text):
    text = normalise(text.replace("▁", " "))
    assert folding.texts(folding.ids([text])) == [text]


def test_a_capital_costs_one_token_and_a_stray_mark_is_dropped(folding):
    (mark, *rest), small = (folding.ids([text])[0].tolist() for text in ("Dog runs", "dog runs"))
    assert rest == small
    assert folding.texts(np.array([[mark, mark, *small]], np.int32)) == ["Dog runs"]


def test_a_small_corpus_shrinks_the_vocabulary_and_says_so(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tfpivot"), "propagate", True)
    with caplog.at_level(logging.INFO, "tfpivot"):
        size = Vocabularies.learn({"a": TEXT}, VocabularyConfig(size=5000), joint=False)["a"].size
    assert size < 500 and f"has {size} tokens, not 5000" in caplog.text


def test_a_large_alphabet_grows_the_vocabulary():
    texts = ["".join(map(chr, range(0x4E00 + n, 0x4E0A + n))) for n in range(600)]
    vocabulary = Vocabularies.learn({"zh": texts}, VocabularyConfig(size=300), joint=False)["zh"]
    assert vocabulary.size > 600 and vocabulary.texts(vocabulary.ids(texts)) == texts


def test_words_ignore_case_drop_rare_ones_and_survive_storage():
    learned = Vocabularies.learn(
        {"a": [*TEXT, "A zebra."]}, VocabularyConfig(kind="words"), joint=False
    )
    words = Vocabularies.from_json(learned.to_json())["a"]
    assert words.texts(words.ids(["THE DOG sees anna, a zebra ."])) == [
        "The dog sees Anna, a <unk>."
    ]


@pytest.fixture
def store(vocabularies, tmp_path, monkeypatch):
    monkeypatch.setattr(records_module, "SHARD_ROWS", 100)
    return RecordStore(tmp_path, vocabularies)


def test_a_pass_holds_each_pair_once_in_batches_of_like_length(store, vocabularies):
    records = store.records("pairs", ("a", "b"), PAIRS)
    batches = list(records.batches(TrainingConfig(batch_tokens=100), seed=1))
    assert len(records.shards) == 3
    assert Counter(pair for batch in batches for pair in decoded(vocabularies, batch)) == Counter(
        PAIRS
    )
    longer = [np.maximum(lengths(b["source"]), lengths(b["target"]) - 1) for b in batches]
    assert np.mean([np.ptp(sizes) for sizes in longer]) < 1
    assert max(np.count_nonzero(batch["source"]) for batch in batches) < 115


def test_slices_go_round_the_shards(store, vocabularies):
    records = store.records("pairs", ("a", "b"), PAIRS)
    whole = decoded(vocabularies, records.slice(0, 250))
    assert sorted(whole) == sorted(PAIRS)
    assert decoded(vocabularies, records.slice(470, 120)) == (whole * 3)[470:590]


def test_records_are_rebuilt_only_for_other_text_or_another_vocabulary(store, tmp_path):
    def built(store, pairs):
        shard = store.records("pairs", ("a", "b"), pairs).shards[0]
        return shard, shard.stat().st_mtime_ns

    first = built(store, PAIRS)
    assert built(store, list(PAIRS)) == first
    second = built(store, PAIRS[1:])
    assert second[0].parent != first[0].parent and not first[0].exists()
    words = Vocabularies.learn({"a": TEXT, "b": TEXT}, VocabularyConfig(kind="words"), joint=True)
    assert built(RecordStore(tmp_path, words), PAIRS[1:])[0] != second[0]


def test_records_hold_slots_for_shared_spans_and_serve_both_directions(tmp_path):
    slotted = Vocabularies.learn({"a": TEXT, "b": TEXT}, VocabularyConfig(), joint=True)
    pairs = [("dog 12", "12 cat"), ("cat " * 300, "dog")]
    records = RecordStore(tmp_path, slotted).records("pairs", ("a", "b"), pairs)
    assert records.count == 1
    assert records.reversed().pairs(0, 1) == [(f"{SLOTS[0]} cat", f"dog {SLOTS[0]}")]
