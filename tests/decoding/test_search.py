import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax

from tests.networks.tiny import TAG, logits_of, tiny_network
from tfpivot.config import TrainingConfig
from tfpivot.data.examples import tagged
from tfpivot.data.tokens import END, PAD
from tfpivot.decoding.chunks import search_in_chunks
from tfpivot.decoding.reference import reference_beam
from tfpivot.decoding.search import MAX_OUTPUT_TOKENS, Search
from tfpivot.networks.translators import KINDS
from tfpivot.training.devices import available_devices
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.objective import Step

ALPHA = 0.8


def sentences(count):
    rng = np.random.default_rng(1)
    rows = [[*rng.integers(4, 40, rng.integers(1, 6)), END] for _ in range(count)]
    return tf.ragged.constant(rows, tf.int32).to_tensor()


SOURCE = sentences(12)


@pytest.fixture(scope="module", params=list(KINDS))
def network(request):
    """Trained a little to copy, so that it is unsure, but ends at many different lengths."""
    network, source = tiny_network(request.param, size=300), sentences(64)
    objective = Likelihood(network, 0.0)
    objective.prepare(TrainingConfig(), available_devices())
    batch = {"source": source, "target": tagged(source.numpy(), TAG), "weight": tf.ones(64)}
    step = tf.function(lambda number: objective.train_step(Step(batch, 0.02, number)))
    for number in tf.range(1, 26, dtype=tf.int64):
        step(number)
    return network


@pytest.fixture(scope="module")
def search(network):
    return Search(network.step_decoder(), [TAG], ALPHA)


def run(function, source=SOURCE):
    return tf.function(function, [tf.TensorSpec([None, None], tf.int32)], autograph=False)(source)


def words(tokens):
    return [row[row != PAD].tolist() for row in tokens.numpy()]


def test_beam_search_agrees_with_tf_models_official(search):
    exhaustive = Search(search.decoder, [TAG], ALPHA, lookahead=MAX_OUTPUT_TOKENS)
    ours = run(lambda source: exhaustive.beam(source, TAG, 3))
    theirs = run(lambda source: reference_beam(search, source, TAG, 3))
    assert len(set(map(len, words(ours.tokens[:, 0])))) > 1
    assert words(ours.tokens[:, 0]) == words(theirs.tokens[:, 0])
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-4)


def test_greedy_search_takes_the_likeliest_token_and_reports_its_score(network, search):
    found = run(lambda source: search.greedy(source, TAG))
    for source, tokens, score in zip(
        SOURCE.numpy()[:4], words(found.tokens[:, 0]), found.scores, strict=False
    ):
        logits = logits_of(network, source[None], np.array([[TAG, *tokens[:-1]]], np.int32))[0]
        logits[:, [PAD, TAG]] = logits[0, END] = -1e9
        assert tokens[:-1] == logits.argmax(1)[:-1].tolist() and tokens[-1] == END
        total = log_softmax(logits, 1)[range(len(tokens)), tokens].sum()
        assert float(score[0]) == pytest.approx(total / ((5 + len(tokens)) / 6) ** ALPHA, abs=1e-3)


@pytest.mark.parametrize("kind", ["beam", "greedy"])
def test_a_translation_does_not_depend_on_its_batch(search, kind):
    def one(source):
        if kind == "beam":
            return search.beam(source, TAG, 3)
        return search.greedy(source, TAG)

    together, alone = run(lambda source: (one(source), search_in_chunks(one, source, 1)))
    assert words(together.tokens[:, 0]) == words(alone.tokens[:, 0])


def test_alternatives_are_distinct_and_best_first(search):
    found = run(lambda source: search.beam(source, TAG, 4, wanted=3))
    assert (np.diff(found.scores) <= 0).all()
    assert len(set(map(tuple, words(found.tokens[np.argmax(found.scores[:, -1])])))) == 3
