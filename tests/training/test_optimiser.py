import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.networks.tiny import tiny_network
from tests.toys import toy_config
from tfpivot.training import optimiser


@given(st.integers(2, 12), st.integers(2, 12), st.floats(1e-4, 1e4), st.integers(0, 99))
def test_orthogonalising_keeps_the_directions_and_evens_their_sizes(rows, columns, scale, seed):
    rng = np.random.default_rng(seed)
    left, sizes, right = np.linalg.svd(rng.normal(size=(rows, columns)), full_matrices=False)
    matrix = (left * rng.uniform(0.02, 1, len(sizes)) * scale) @ right
    matrix = matrix if rows <= columns else matrix.T  # as Muon turns it
    found = optimiser.orthogonalised(tf.constant(matrix, tf.float32)).numpy()
    exact = left @ right if rows <= columns else (left @ right).T
    sizes = np.linalg.svd(found, compute_uv=False)
    assert sizes.min() > 0.4 and sizes.max() < 1.25
    assert np.vdot(found, exact) > 0.95 * np.linalg.norm(found) * np.linalg.norm(exact)


def test_muon_agrees_with_keras(monkeypatch):
    rng, rate = np.random.default_rng(0), 0.01
    start = rng.normal(size=(6, 10)).astype(np.float32)
    ours, theirs = tf.Variable(start), keras.Variable(start, name="kernel")
    muon = optimiser.Muon(ours)
    reference = keras.optimizers.Muon(
        rate,
        weight_decay=optimiser.MUON_DECAY,
        momentum=optimiser.MUON_MOMENTUM,
        rms_rate=optimiser.MUON_STEP,
    )
    monkeypatch.setattr(
        reference, "zeropower_via_newtonschulz5", lambda x, _: optimiser.orthogonalised(x)
    )
    for gradient in tf.constant(rng.normal(size=(4, 6, 10)), tf.float32):
        optimiser.apply_gradients([muon], [gradient], rate, "float32")
        reference.apply([gradient], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-4)


def test_token_vectors_and_gains_stay_with_adam():
    with_adam = {
        weight.name
        for weight in tiny_network("transformer").trainable_weights
        if isinstance(optimiser.optimiser_of(weight, "muon"), optimiser.Adam)
    }
    assert with_adam == {"vectors", "gain", "bias"}


def test_muon_is_refused_for_a_recurrent_network(tmp_path):
    with pytest.raises(ValueError, match="needs `network.kind: transformer`"):
        toy_config("image_pivot", tmp_path, training={"optimiser": "muon"})
