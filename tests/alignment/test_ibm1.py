import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate import AlignedSent, IBMModel1

from tfpivot.alignment import ibm1
from tfpivot.alignment.ibm1 import FLOOR, train_ibm1

sentences = st.lists(st.integers(0, 5), max_size=5)
bitexts = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=8)


def test_agrees_with_nltk():
    random = np.random.default_rng(0)
    sources = [random.integers(12, size=random.integers(7)).tolist() for _ in range(60)]
    # NLTK counts a target word once however often a sentence repeats it, so none is repeated.
    targets = [random.permutation(15)[: random.integers(1, 7)].tolist() for _ in sources]
    theirs = IBMModel1([AlignedSent(t, s) for s, t in zip(sources, targets, strict=True)], 5)

    ours = train_ibm1(sources, targets, 12, 15).table.todok()

    assert ours.nnz > 150
    for (source, target), probability in ours.items():
        expected = theirs.translation_table[target][None if source == 12 else source]
        assert probability == pytest.approx(expected, rel=1e-9)


def test_a_repeated_target_word_counts_each_time():
    table = train_ibm1([[0]], [[0, 0, 1]], 1, 2).table
    np.testing.assert_allclose(table.toarray(), [[2 / 3, 1 / 3], [2 / 3, 1 / 3]])


def test_a_score_is_the_sum_over_all_alignments():
    model = train_ibm1([[0, 1], [0, 2], [1, 1, 2]], [[0, 1], [0, 2], [1, 2, 2]], 3, 3)
    table = model.table.toarray()
    source, target = [2, 0, 0], [2, 0, 1]
    expected = sum(
        math.prod(table[s, t] / 4 for s, t in zip(alignment, target, strict=True))
        for alignment in itertools.product([*source, 3], repeat=3)
    )
    assert model.log_probabilities([source], [target])[0] == pytest.approx(math.log(expected))


def test_unseen_words_and_empty_sentences():
    model = train_ibm1([[0], []], [[0], [1]], 2, 3)
    scores = model.log_probabilities([[1], [0], [], []], [[2], [], [1], []])
    np.testing.assert_allclose(scores, [math.log(FLOOR), 0, math.log(model.table[2, 1]), 0])
    assert model.log_probabilities([], []).shape == (0,)
    untrained = train_ibm1([], [], 2, 3)
    assert untrained.log_probabilities([[0]], [[0]])[0] == pytest.approx(math.log(FLOOR))


@given(bitexts)
def test_rows_are_distributions_and_the_likelihood_never_falls(pairs):
    sources, targets = zip(*pairs, strict=True)
    models = [train_ibm1(sources, targets, 6, 6, iterations) for iterations in (1, 2, 3)]
    likelihoods = [model.log_probabilities(sources, targets).sum() for model in models]
    assert np.all(np.diff(likelihoods) > -1e-5)
    used = sorted({word for source, target in pairs if target for word in [*source, 6]})
    np.testing.assert_allclose(models[-1].table.toarray().sum(1), np.isin(range(7), used))


@given(bitexts, st.integers(1, 9))
def test_chunking_changes_nothing(pairs, links_per_chunk):
    sources, targets = zip(*pairs, strict=True)
    whole = train_ibm1(sources, targets, 6, 6)
    scores = whole.log_probabilities(targets, sources)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ibm1, "LINKS_PER_CHUNK", links_per_chunk)
        chunked = train_ibm1(sources, targets, 6, 6)
        np.testing.assert_allclose(chunked.log_probabilities(targets, sources), scores, atol=1e-12)
    np.testing.assert_allclose(chunked.table.toarray(), whole.table.toarray())


def test_huge_vocabularies_need_little_memory():
    size = 200_000
    tracemalloc.start()
    model = train_ibm1([[size - 1], [3]], [np.array([size - 2], np.int32), [4]], size, size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.table[size - 1, size - 2] == 1
    assert peak < 50e6


@pytest.mark.parametrize(
    ("sources", "targets", "message"),
    [([[0]], [], "1 source sentences but 0"), ([[2]], [[0]], "of 2"), ([[0]], [[-1]], "from -1")],
)
def test_bad_input_is_refused(sources, targets, message):
    with pytest.raises(ValueError, match=message):
        train_ibm1(sources, targets, 2, 2)
