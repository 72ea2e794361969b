import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfpivot.config import VocabularyConfig
from tfpivot.data.bpe_dropout import halves_of, split_some
from tfpivot.data.vocabulary import Vocabularies

SENTENCE = "the water is colder than yesterday and the children are waiting"


def learned(fold_capitals=True, size=5000, **texts):
    settings = VocabularyConfig(fold_capitals=fold_capitals, size=size)
    return Vocabularies.learn(texts, settings, joint=True)[min(texts)]


@pytest.fixture(scope="module")
def vocabulary():
    return learned(en=[SENTENCE] * 5)


@given(
    st.lists(st.text("the watrcold⇧Ɛ7", max_size=30), min_size=1),
    st.floats(0, 1),
    st.integers(0, 9),
)
def test_bpe_dropout_keeps_the_text_and_follows_its_seed(vocabulary, texts, share, seed):
    ids, halves = vocabulary.ids(texts), halves_of(vocabulary.pieces())
    split = split_some(ids, halves, share, [seed])
    assert vocabulary.texts(split) == vocabulary.texts(ids)
    assert (np.diff((split > 0).astype(int)) <= 0).all()
    np.testing.assert_array_equal(split_some(ids, halves, share, [seed]), split)


@pytest.mark.parametrize("share", [0.0, 0.2, 1.0])
def test_bpe_dropout_cuts_its_share_of_tokens(vocabulary, share):
    ids = vocabulary.ids(SENTENCE.split() * 100)
    split = split_some(ids, halves_of(vocabulary.pieces()), share, [0])
    added = np.count_nonzero(split) - np.count_nonzero(ids)
    assert added / len(ids) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("fold_capitals", [False, True])
def test_a_lookalike_that_spells_the_same_words_is_read_as_its_twin(fold_capitals):
    meant, typed = "Iɛedda yesɛa, ɛli", "Iεedda yesεa, εli"
    vocabulary = learned(fold_capitals, kab=[meant, typed] * 5, el=["ένα νερό εδώ"] * 5)
    assert vocabulary.ids([typed]).tolist() == vocabulary.ids([meant]).tolist()
    assert vocabulary.texts(vocabulary.ids([typed, "νερό εδώ ε"])) == [meant, "νερό εδώ ε"]


def test_a_borrowed_letter_that_spells_words_of_its_own_stays():
    texts = ["mαn tαk sαl", "man lap sat"]
    vocabulary = learned(fmp=texts * 5)
    assert vocabulary.texts(vocabulary.ids(texts)) == texts


def test_a_rich_language_gets_no_more_of_the_vocabulary_than_a_rare_one(monkeypatch):
    monkeypatch.setattr("tfpivot.data.vocabulary.LEAST_SAMPLE_BYTES", 1000)

    def sentences(letters, count, words):
        rng = np.random.default_rng(0)
        stock = ["".join(rng.choice(list(letters), 5)) for _ in range(300)]
        return [" ".join(rng.choice(stock, words)) for _ in range(count)]

    pieces = learned(
        size=700, a=sentences("abcdefg", 500, 4), b=sentences("tuvwxyz", 900, 12)
    ).pieces()
    rare, rich = (sum(p[-1] in letters for p in pieces) for letters in ("abcdefg", "tuvwxyz"))
    assert 0.8 < rare / rich < 1.25
