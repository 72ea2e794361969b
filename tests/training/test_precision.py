import pytest

from tests.toys import fit, share_right, toy_config


@pytest.mark.parametrize("kind", ["transformer", "lstm", "rnnsearch"])
def test_every_network_learns_in_mixed_precision(tmp_path, kind):
    network = {"kind": kind, "width": 32, "hidden": 64, "dropout": 0.05}
    training = {"precision": "bfloat16", "learning_rate": 0.01, "warmup_steps": 10}
    method = fit(
        toy_config("supervised", tmp_path, 250, network=network, training=training),
        tmp_path / "run",
    ).method
    assert method.networks["xx", "en"].target_table.compute_dtype == "bfloat16"
    assert share_right(method) > 0.5
