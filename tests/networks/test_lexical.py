import random

import numpy as np
import pytest
import tensorflow as tf
from scipy import sparse

from tests.networks.tiny import SEED, SIZE, SOURCE, TARGET
from tests.toys import TINY
from tfpivot.config import NetworkConfig
from tfpivot.networks import lexical, products
from tfpivot.runtime import cpu_has_bfloat16


def network_with(table, foreign=()):
    random.seed(0)
    network = lexical.LexicalTransformer(
        NetworkConfig(**TINY), SIZE, SIZE, languages=2, name="shared"
    )
    usage = np.ones((SIZE, 2))
    usage[list(foreign), 0] = 0
    network.head.fill(sparse.csr_matrix(table), usage)
    return network


def step_logits(network):
    decoder, found = network.step_decoder(), []
    memory, cache = decoder.start(tf.constant(SOURCE))
    for position, tokens in enumerate(TARGET[:, :-1].T):
        states, cache, bias = decoder.step(
            tf.constant(tokens), tf.constant(position), memory, cache
        )
        found.append(tf.matmul(states, decoder.output_vectors, transpose_b=True) + bias)
    return tf.stack(found, 1)


@pytest.mark.parametrize("candidates", [5, 128])
def test_the_loss_is_the_cross_entropy_of_the_searchs_logits(candidates, monkeypatch):
    monkeypatch.setattr(lexical, "CANDIDATES", candidates)
    network = network_with(np.random.default_rng(0).random((SIZE, SIZE)) ** 8)
    weights = [weight.value for weight in network.trainable_weights]
    with tf.GradientTape(persistent=True) as tape:
        ours, _ = network.token_losses(*map(tf.constant, (SOURCE, TARGET, SEED)), False, 0.1)
        smoothed = 0.9 * tf.one_hot(TARGET[:, 1:], SIZE) + 0.1 / SIZE
        plain = tf.nn.softmax_cross_entropy_with_logits(smoothed, step_logits(network))
        plain *= TARGET[:, 1:] != 0
    np.testing.assert_allclose(ours, plain, atol=1e-4)
    for got, expected in zip(
        tape.gradient(ours, weights), tape.gradient(plain, weights), strict=True
    ):
        np.testing.assert_allclose(
            tf.convert_to_tensor(got), tf.convert_to_tensor(expected), atol=1e-3
        )


def test_only_translations_of_the_sources_tokens_into_the_target_language_gain():
    table = np.zeros((SIZE, SIZE))
    table[9, 21] = table[9, 23] = table[5, 22] = 0.4
    gains = (step_logits(network_with(table, [23])) - step_logits(network_with(0 * table)))[
        1, 0
    ].numpy()
    assert gains[21] > 2 and np.flatnonzero(np.abs(gains) > 1e-4).tolist() == [21]


@pytest.mark.skipif(not cpu_has_bfloat16(), reason="this CPU has no bfloat16 instructions")
@pytest.mark.parametrize("stack", [(), (2, 3)])
def test_onednns_products_and_gradients_are_tensorflows(stack):
    a, b, upstream = tf.constant(
        np.random.default_rng(0).normal(size=(3, *stack, 5, 5)), tf.float32
    )

    def results(matmul, softmax, dtype):
        found = []
        for flags in ((False, False), (False, True), (True, False), (True, True)):
            with tf.GradientTape() as tape:
                tape.watch([a, b])
                y = softmax(matmul(tf.cast(a, dtype), tf.cast(b, dtype), *flags))
                y = tf.cast(y, tf.float32) * upstream
            found += [y, *tape.gradient(y, [a, b])]
        return tf.stack(found)

    traced = tf.function(results, autograph=False).get_concrete_function(
        products.matmul, products.softmax, tf.bfloat16
    )
    assert "_MklSoftmax" in {op.type for op in traced.graph.get_operations()}
    np.testing.assert_allclose(traced(), results(tf.matmul, tf.nn.softmax, tf.float32), atol=0.06)
