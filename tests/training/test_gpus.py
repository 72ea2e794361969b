"""No GPU runs these: they stand in for what TensorFlow and Keras see of one."""

import sys

import pytest
import tensorflow as tf

from tests.networks.tiny import SEED, SOURCE, tiny_network
from tests.toys import fit, toy_config
from tfpivot.config import Config
from tfpivot.errors import UserError
from tfpivot.training.devices import Devices, available_devices


def ops_of(function):
    graph = tf.function(function).get_concrete_function().graph.as_graph_def()
    inner = [node for called in graph.library.function for node in called.node_def]
    return {node.op for node in [*graph.node, *inner]}


@pytest.mark.parametrize("kind", ["lstm", "rnnsearch"])
def test_beside_a_gpu_training_uses_cudnn_and_decoding_does_not(monkeypatch, kind):
    network, source, seed = tiny_network(kind), tf.constant(SOURCE), tf.constant(SEED)
    backend = sys.modules["keras.src.backend.tensorflow.rnn"]
    monkeypatch.setattr(backend, "_is_gpu_available", lambda: True)
    assert "CudnnRNNV3" not in ops_of(lambda: network.step_decoder().start(source))
    assert "CudnnRNNV3" in ops_of(lambda: network.encoder([source, seed], training=True))


def test_the_gpu_preset_stops_without_a_gpu_and_names_the_cure(tmp_path, monkeypatch):
    monkeypatch.setattr(available_devices(), "_gpus", [])
    with pytest.raises(UserError, match=r"finds none.*\[gpu\]"):
        fit(toy_config("supervised", tmp_path, preset="gpu"), tmp_path / "run")
    assert not (tmp_path / "run/checkpoint.npz").exists()


@pytest.mark.parametrize(("capability", "precision"), [(7, "float32"), (8, "mixed bfloat16")])
def test_the_devices_and_the_precision_are_named(monkeypatch, capability, precision):
    devices = Devices()
    monkeypatch.setattr(devices, "_gpus", [tf.config.PhysicalDevice("GPU:0", "GPU")])
    details = {"device_name": "Some Card", "compute_capability": (capability, 0)}
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: details)
    config = Config(directions=[("a", "b")], data={})
    assert devices.describe(config) == f"Training on GPU (Some Card), in {precision}."
