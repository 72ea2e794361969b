import random

import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax

from tests.networks.tiny import SEED, SOURCE, TARGET, tiny_network
from tests.toys import fit, meanings, say, toy_config
from tfpivot.config import Config
from tfpivot.data.tokens import END
from tfpivot.networks.lstm import image_encoder, text_encoder
from tfpivot.papers import retrieval
from tfpivot.papers.image_pivot_losses import PivotLoss, PivotModels, rank_losses
from tfpivot.training import loop
from tfpivot.training.checkpoint import snapshot


def test_the_rank_loss_of_a_case_worked_by_hand():
    images = tf.constant([[1.0, 0.0], [0.0, 1.0], [0.6, 0.8]])
    texts = tf.constant([[0.6, 0.8], [0.8, 0.6], [1.0, 0.0]])
    # Image 0 scores the captions .6, .8, 1; image 1 .8, .6, 0; image 2 1, .96, .6.
    np.testing.assert_allclose(
        rank_losses(images, texts, tf.range(3), 0.1), [0.8, 0.3, 0.96], atol=1e-6
    )
    same_picture = tf.constant([0, 1, 0])
    np.testing.assert_allclose(
        rank_losses(images, texts, same_picture, 0.1), [0.3, 0.3, 0.46], atol=1e-6
    )


@pytest.fixture(scope="module")
def parts():
    network = tiny_network("lstm")
    settings = network.settings
    return network, image_encoder(settings, 5, "image"), text_encoder(settings, 40, "target")


@pytest.mark.parametrize(
    ("topology", "inputs", "unpictured"),
    [
        ("two_way", "image", False),
        ("three_way", "image", False),
        ("three_way", "description", False),
        ("three_way", "both", False),
        ("three_way", "description", True),
        ("three_way", "both", True),
    ],
)
def test_the_joint_loss_is_the_papers(parts, topology, inputs, unpictured):
    """By default, text with no picture is reconstructed in the place of the captions."""
    options = {"topology": topology, "decoder_inputs": inputs}
    config = Config(method="image_pivot", directions=[("xx", "en")], data={}, image_pivot=options)
    network, seeing, reading = parts
    features = np.random.default_rng(0).normal(size=(6, 5)).astype(np.float32)
    models = PivotModels(network, seeing, reading if topology == "three_way" else None, features)
    captions = TARGET[:, 1:]
    batch = {
        "source": {"source": SOURCE, "target": SOURCE, "picture": np.arange(3)},
        "target": {"source": captions, "target": TARGET, "picture": np.arange(3, 6)},
    }
    text = np.array([[TARGET[0, 0], 9, 8, 7, END], [TARGET[0, 0], 6, END, 0, 0]], TARGET.dtype)
    if unpictured:
        batch["text"] = {"source": text[:, 1:], "target": text}
    measured = PivotLoss(models, config, True, True).test_step(
        tf.nest.map_structure(tf.constant, batch)
    )

    def rank(images, texts):
        hinges = [
            max(0, 0.1 - images[i] @ texts[i] + images[i] @ texts[j])
            for i in range(3)
            for j in range(3)
            if i != j
        ]
        return sum(hinges) / 3

    def describe(meanings, target):
        states = network.decoder([meanings, target[:, :-1], SEED]).numpy()
        log_p = log_softmax(states @ network.output_vectors().numpy().T, -1)
        return -np.mean(
            [
                np.mean([log_p[n, t, w] for t, w in enumerate(row) if w])
                for n, row in enumerate(target[:, 1:])
            ]
        )

    images, described = seeing([features, SEED]).numpy(), reading([captions, SEED]).numpy()
    np.testing.assert_allclose(np.linalg.norm([*images, *described], axis=1), 1, atol=1e-5)
    encoder = rank(images[:3], network.frozen_encoder()(tf.constant(SOURCE)).numpy())
    encoder += rank(images[3:], described) * (topology == "three_way")
    decoder = 0.0
    if inputs != "description":
        decoder += describe(images[3:], TARGET)
    if inputs != "image":
        target = text if unpictured else TARGET
        decoder += describe(reading([target[:, 1:], SEED]).numpy(), target)
    assert float(measured["loss"]) == pytest.approx(decoder + 100 * encoder, rel=1e-4)
    assert float(measured["loss/decoder"]) == pytest.approx(decoder, rel=1e-4)


def test_each_of_the_two_steps_leaves_the_others_weights_untouched(tmp_path, monkeypatch):
    seen, begin = [], loop.Trainer._begin

    def recording(trainer, *arguments):
        seen.append(snapshot(trainer._weights))
        begin(trainer, *arguments)

    monkeypatch.setattr(loop.Trainer, "_begin", recording)
    config = toy_config(
        "image_pivot", tmp_path, image_pivot={"schedule": "two_step"}, training={"average": 1}
    )
    fit(config, tmp_path / "run")
    start, middle, end = (
        *seen,
        loop.Checkpoint.read(tmp_path / "run/checkpoint.npz").groups["weights"],
    )
    for name in start:
        changed = [(a[name] != b[name]).any() for a, b in ((start, middle), (middle, end))]
        assert changed == (["decoder" not in name, "decoder" in name]), name


def test_a_tiny_model_learns_to_translate_through_pictures(tmp_path):
    network = {"width": 32, "hidden": 64, "dropout": 0.0}
    training = {"learning_rate": 0.01, "max_epochs": 100}
    method = fit(
        toy_config("image_pivot", tmp_path, 450, network=network, training=training),
        tmp_path / "run",
    ).method

    def shares_of_words_right(pairs):
        """A picture does not show in which order the deeds are told."""
        sources, references = zip(*pairs, strict=True)
        found, wanted = (
            [set(text[:-1].split()) for text in texts]
            for texts in (method.generator.texts(("xx", "en"), sources), references)
        )
        return np.array([len(a & b) / len(a | b) for a, b in zip(found, wanted, strict=True)])

    any_meaning = [(say(m, "xx"), say(m, "en")) for m in meanings(300, random.Random(1))]
    assert np.mean(shares_of_words_right(any_meaning) == 1) > 0.6
    # Of a scene that no caption has, it may leave a deed out.
    assert np.mean(shares_of_words_right(method.corpus.test.pairs(("xx", "en")))) > 0.7
    scores = method.insights().metrics["nearest_neighbour"]["xx_to_en"]
    assert (
        min(scores[name]["chrf"] for name in ("image", "description", "tfidf_cnn"))
        > scores["random"]["chrf"] + 10
    )


def test_recall_counts_a_shared_picture_once():
    images = np.eye(3)[[0, 0, 1, 2]]
    texts = np.array([[1, 0, 0], [0.9, 0.1, 0], [0, 0.4, 0.6], [0, 0, 1]])
    assert retrieval.recalls(texts, images, [7, 7, 8, 9]) == {1: 0.75, 5: 1.0, 10: 1.0}
