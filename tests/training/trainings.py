"""Small trainings that between them use every source of pairs and every loss."""

import numpy as np
import tensorflow as tf

from tests.networks.tiny import SOURCE, TARGET, tiny_network
from tests.toys import WORDS, toy_config, toy_data, write_rows
from tests.training.stand_ins import scored, train
from tfpivot.data.examples import make_examples
from tfpivot.papers.triangle_losses import EStep, MStep
from tfpivot.training.devices import available_devices
from tfpivot.training.stage import Stage


def config_of(name, folder, steps, **sections):
    """`recipe` has pictures, plain text, a dictionary and pairs among three languages."""
    if name == "image_pivot":
        return toy_config(name, folder, steps, **sections)
    if name == "ta_nmt":
        return toy_config("triangle", folder, steps, triangle={"recipe": name}, **sections)
    data = toy_data("triangle", folder / "pairs") | toy_data("grounded", folder)
    words = write_rows(folder / "words.tsv", list(zip(WORDS["xx"], WORDS["en"], strict=True))[:4])
    data["dictionary"] = [{"languages": ["xx", "en"], "path": words}]
    return toy_config(None, folder, steps, data=data, **sections)


def train_em_steps(folder):
    """TA-NMT's two losses, on a batch of three rows and on one that leaves a replica empty."""
    with available_devices().strategy.scope():
        network, guide = tiny_network("transformer"), tiny_network("lstm")
    rows = make_examples(SOURCE, TARGET, np.array([1.0, 0.5, 0.25]))
    rows |= {"other": SOURCE[::-1], "true_source": SOURCE[::-1], "true_target": TARGET}
    objectives = {"e": EStep(network, guide, "exact_kl", 0.1), "m": MStep(guide, 0.1)}
    batches = tf.data.Dataset.from_tensor_slices(dict.fromkeys(objectives, rows))
    uneven = batches.batch(3).concatenate(batches.take(1).batch(1))
    stage = Stage("EM", 1, objectives, lambda *_: uneven, lambda: scored(0))
    settings = {"learning_rate": 0.002, "clip_norm": 0.1, "average": 1, "validations": 1}
    train(folder, [network, guide], [stage], max_steps=4, **settings)
