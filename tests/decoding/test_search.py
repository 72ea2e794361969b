from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax

from tests.decoding.stand_ins import UNRULED, traced, words
from tests.networks.tiny import TAG, logits_of, tiny_network
from tfpivot.config import DecodingConfig, TrainingConfig
from tfpivot.data.examples import tagged
from tfpivot.data.tokens import END, PAD
from tfpivot.data.vocabulary import Words
from tfpivot.decoding.beam import beam_search
from tfpivot.decoding.searcher import Searcher, Task
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS
from tfpivot.networks.translators import KINDS
from tfpivot.training.devices import available_devices
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.objective import Step

ALPHA = 0.8
VOCABULARY = Words(["<pad>", "</s>", "<unk>", "<xx>", *(f"w{n}" for n in range(296))])
RULED = UNRULED.model_copy(update={"extra_copies": 1, "extra_times": 1, "repeat_penalty": 1.0})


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


def make_searcher(network, **settings):
    settings = DecodingConfig(length_penalty=ALPHA, beam_size=3, **settings)
    return Searcher(network.step_decoder(), VOCABULARY, VOCABULARY, [TAG], settings)


@pytest.fixture(scope="module")
def searcher(network):
    return make_searcher(network)


@pytest.fixture(scope="module")
def searches(searcher):
    return {"beam": traced(searcher.best), "greedy": traced(searcher.greedy)}


def test_beam_search_agrees_with_tf_models_official(network, searcher):
    exhaustive = partial(beam_search, width=3, lookahead=MAX_OUTPUT_TOKENS)
    ours = traced(partial(searcher.run, exhaustive, width=3))(SOURCE, UNRULED)
    theirs = traced(make_searcher(network, search="reference").best)(SOURCE, UNRULED)
    assert len(set(map(len, words(ours.tokens[:, 0])))) > 1
    assert words(ours.tokens[:, 0]) == words(theirs.tokens[:, 0])
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-4)


def test_greedy_search_takes_the_likeliest_token_and_reports_its_score(network, searches):
    found = searches["greedy"](SOURCE, UNRULED)
    for n, tokens in enumerate(words(found.tokens[:4, 0])):
        previous = np.array([[TAG, *tokens[:-1]]], np.int32)
        logits = logits_of(network, SOURCE.numpy()[n : n + 1], previous)[0]
        logits[:, [PAD, TAG]] = logits[0, END] = -1e9
        assert tokens[:-1] == logits.argmax(1)[:-1].tolist() and tokens[-1] == END
        total = log_softmax(logits, 1)[range(len(tokens)), tokens].sum()
        score = total / ((5 + len(tokens)) / 6) ** ALPHA
        assert float(found.scores[n, 0]) == pytest.approx(score, abs=1e-3)
        assert float(found.confidence[n, 0]) == pytest.approx(total / len(tokens), abs=1e-3)


@pytest.mark.parametrize("kind", ["beam", "greedy"])
def test_a_translation_does_not_depend_on_its_batch(searches, kind):
    together = searches[kind](SOURCE, RULED)
    alone = [searches[kind](row[row != PAD][None], RULED) for row in SOURCE.numpy()]
    assert words(together.tokens[:, 0]) == [words(found.tokens[0])[0] for found in alone]
    np.testing.assert_allclose(together.scores, [found.scores[0] for found in alone], atol=1e-4)


def test_alternatives_are_distinct_and_best_first(searcher):
    found = searcher.alternatives(SOURCE, Task(TAG, TAG, RULED.vector()), 3)
    assert (np.diff(found.scores) <= 1e-5).all()
    assert len(set(map(tuple, words(found.tokens[np.argmax(found.scores[:, -1])])))) == 3


@pytest.mark.parametrize("network", ["transformer"], indirect=True)
def test_reranking_weighs_in_how_well_a_translation_explains_its_source(network, searcher):
    search = traced(partial(searcher.alternatives, count=3))
    plain = search(SOURCE, RULED)
    found = search(SOURCE, RULED.model_copy(update={"reverse_weight": 2.0}))
    assert words(found.tokens[:, 0]) != words(plain.tokens[:, 0])
    for n, source in enumerate(words(SOURCE)):
        previous = np.array([[TAG, *source[:-1]]] * 3, np.int32)
        logits = logits_of(network, plain.tokens[n].numpy(), previous)
        logits[..., [PAD, TAG]] = logits[:, 0, END] = -1e9
        back = log_softmax(logits, 2)[:, range(len(source)), source].sum(1)
        scores = (plain.scores[n].numpy() + 2 * back / ((5 + len(source)) / 6) ** ALPHA) / 3
        assert words(found.tokens[n]) == words(tf.gather(plain.tokens[n], np.argsort(-scores)))
        np.testing.assert_allclose(found.scores[n], np.sort(scores)[::-1], atol=1e-3)
