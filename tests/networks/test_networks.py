import random

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import sparse

from tests.networks.tiny import SEED, SOURCE, TARGET, logits_of, tiny_network
from tfpivot.config import NetworkConfig
from tfpivot.networks.attention import activated, inverse_rms, rms_normalise
from tfpivot.networks.layers import DropoutMasks, SeededDropout
from tfpivot.networks.locality import nearness
from tfpivot.networks.losses import token_losses
from tfpivot.networks.translators import KINDS, named_weights
from tfpivot.training.devices import Part
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.objective import Pass


@pytest.fixture(scope="module", params=[*KINDS, "local"])
def network(request):
    if request.param == "local":
        return tiny_network("transformer", relative_positions=True, squared_relu=True)
    return tiny_network(request.param)


def test_padding_changes_no_result(network):
    together = logits_of(network, SOURCE, TARGET)
    alone = logits_of(network, SOURCE[2:, :3], TARGET[2:, :3])
    np.testing.assert_allclose(together[2:, :3], alone, atol=1e-4)


def test_the_output_depends_on_the_source(network):
    assert (
        np.abs(logits_of(network, SOURCE, TARGET) - logits_of(network, SOURCE[::-1], TARGET)).max()
        > 0.01
    )


def test_decoding_step_by_step_gives_the_training_logits(network):
    decoder = network.step_decoder()
    memory, cache = decoder.start(tf.constant(SOURCE))
    expected = logits_of(network, SOURCE, TARGET)
    for position in range(TARGET.shape[1]):
        states, cache = decoder.step(
            tf.constant(TARGET[:, position]), tf.constant(position), memory, cache
        )
        logits = tf.matmul(states, decoder.output_vectors, transpose_b=True)
        np.testing.assert_allclose(logits, expected[:, position], atol=1e-4)


def test_with_relative_positions_it_is_swayed_less_by_a_far_token_than_by_a_neighbour():
    def sway(local, place):
        network, source = tiny_network("transformer", relative_positions=local), np.full((2, 50), 5)
        source[1, place] = 9
        first, second = network.encoder([source, SEED]).numpy()[:, 0]
        return np.linalg.norm(first - second)

    assert sway(True, 1) > 5 * sway(True, 40)
    assert sway(False, 1) < 5 * sway(False, 40)


@pytest.mark.parametrize("heads", [1, 2, 3, 8])
def test_relative_positions_tell_left_from_right(heads):
    left, right = nearness(tf.constant([[-2, 2]]), heads, in_encoder=True).numpy()[:, 0].T
    assert (left != right).any()


def test_keras_saves_and_loads_it(network, tmp_path):
    network.save(tmp_path / "network.keras")
    loaded = keras.models.load_model(
        tmp_path / "network.keras", {type(network).__name__: type(network)}
    )
    np.testing.assert_array_equal(
        logits_of(loaded, SOURCE, TARGET), logits_of(network, SOURCE, TARGET)
    )


def test_every_weight_has_its_own_name_in_every_process(network):
    names = named_weights([network])
    assert len(names) == len(network.weights)
    assert names.keys() == named_weights([tiny_network(network.name)]).keys()


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_cross_entropy_and_its_gradients_agree_with_keras(smoothing):
    rng = np.random.default_rng(0)
    inputs = [tf.constant(rng.normal(size=shape), tf.float32) for shape in ((3, 4, 8), (40, 8))]
    labels, upstream = tf.constant(TARGET[:, 1:]), rng.random((3, 4))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(inputs)
        ours = token_losses(*inputs, labels, smoothing).cross_entropy * upstream
        logits = tf.matmul(*inputs, transpose_b=True)
        plain = keras.losses.categorical_crossentropy(
            tf.one_hot(labels, 40), logits, True, smoothing
        )
        plain *= upstream * (labels != 0).numpy()
    np.testing.assert_allclose(ours, plain, atol=1e-5)
    for got, expected in zip(
        tape.gradient(ours, inputs), tape.gradient(plain, inputs), strict=True
    ):
        np.testing.assert_allclose(tf.convert_to_tensor(got), expected, atol=1e-5)


def test_twins_are_each_drawn_towards_the_others_prediction():
    rng = np.random.default_rng(0)
    inputs = [tf.constant(rng.normal(size=shape), tf.float32) for shape in ((6, 4, 8), (40, 8))]
    labels = tf.constant(np.tile(TARGET[:, 1:], [2, 1]))
    upstream = rng.random((6, 4)) * (labels != 0).numpy()
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(inputs)
        ours = token_losses(*inputs, labels, twins=True).divergence
        own = tf.nn.log_softmax(tf.matmul(*inputs, transpose_b=True))
        twin = tf.stop_gradient(tf.roll(own, 3, 0))
        plain = tf.reduce_sum(tf.exp(twin) * (twin - own), 2) * (labels != 0).numpy()
        weighted = ours * upstream, plain * upstream
    np.testing.assert_allclose(ours[:3] + ours[3:], plain[:3] + plain[3:], atol=1e-4)
    for got, expected in zip(*(tape.gradient(one, inputs) for one in weighted), strict=True):
        np.testing.assert_allclose(tf.convert_to_tensor(got), expected, atol=1e-4)


def test_consistency_costs_only_where_dropout_makes_the_twins_differ():
    def loss(dropout, consistency, training=True):
        objective = Likelihood(tiny_network("transformer", dropout=dropout), 0.1, consistency)
        this = Pass(Part.of(3, 0, 1), tf.constant(SEED), training)
        return objective.sentence_losses(tf.constant(SOURCE), tf.constant(TARGET), this).numpy()

    np.testing.assert_allclose(loss(0.0, 3), loss(0.0, 0), atol=1e-4)
    np.testing.assert_allclose(loss(0.3, 3, training=False), loss(0.0, 0), atol=1e-4)
    assert (loss(0.3, 3) > loss(0.3, 1) + 0.01).all()


def test_the_norms_gradient_agrees_with_autodiff():
    x, upstream = tf.constant(np.random.default_rng(0).normal(size=(2, 3, 8)), tf.float32)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        ours, plain = rms_normalise(x) * upstream, x * inverse_rms(x) * upstream
    np.testing.assert_allclose(tape.gradient(ours, x), tape.gradient(plain, x), atol=1e-5)


def test_the_squared_relus_gradient_agrees_with_autodiff():
    x, upstream = tf.constant(np.random.default_rng(0).normal(size=(2, 3, 8)), tf.float32)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        ours, plain = activated(x, tf.ones(8), True) * upstream, tf.nn.relu(x + 1) ** 2 * upstream
    np.testing.assert_allclose(tape.gradient(ours, x), tape.gradient(plain, x), atol=1e-5)


def test_the_sublayers_dropout_masks_are_unrelated():
    masks = DropoutMasks(0.25, 7)(tf.ones([8, 20, 64]), SEED, training=True)
    masks = np.reshape(masks, (7, -1))
    np.testing.assert_allclose(np.mean(masks == 0, 1), 0.25, atol=0.02)
    np.testing.assert_allclose(np.corrcoef(masks), np.eye(7), atol=0.05)


def test_dropout_follows_its_rate_and_its_seed():
    layer, x = SeededDropout(0.25), tf.ones([101, 99])
    dropped = layer(x, SEED, training=True).numpy()
    assert np.mean(dropped == 0) == pytest.approx(0.25, abs=0.02)
    assert dropped.mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_array_equal(layer(x, SEED, training=True), dropped)
    assert (layer(x, SEED + 1, training=True).numpy() != dropped).any()
    np.testing.assert_array_equal(layer(x, SEED, training=False), x)


@pytest.mark.parametrize("kind", ["transformer", "rnnsearch"])
def test_started_from_links_a_network_favours_the_linked_token_and_does_not_echo(kind):
    random.seed(0)
    network = KINDS[kind](NetworkConfig(kind=kind, shared=False), 200, 200, name=kind)
    words, partners, previous = np.arange(10, 50), np.arange(60, 100), np.arange(110, 150)
    network.start_from_links(sparse.csr_matrix((np.ones(40), (words, partners)), (200, 200)), 0)
    source, previous = (ids[:, None].astype(np.int32) for ids in (words, previous))
    logits = logits_of(network, source, previous)[:, 0]
    assert (logits[:, partners].argmax(1) == np.arange(40)).mean() > 0.9
    assert (logits.argmax(1) == previous[:, 0]).mean() < 0.1
