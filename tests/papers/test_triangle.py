import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.networks.tiny import SEED, SOURCE, TAG, tiny_network
from tests.toys import fit, toy_config, toy_settings
from tfpivot.config import Config
from tfpivot.corpus.load import load_corpus
from tfpivot.errors import UserError
from tfpivot.networks.translators import named_weights
from tfpivot.papers import triangle_losses as losses
from tfpivot.training.checkpoint import snapshot
from tfpivot.training.objective import Step
from tfpivot.training.stage import Round


@pytest.fixture(scope="module")
def enumerated():
    """Every z of two tokens from a vocabulary of six, under p(z|x) and p(z|y)."""
    networks = [tiny_network("rnnsearch", seed, size=6) for seed in (1, 2)]
    labels = np.array(list(itertools.product(range(6), repeat=2)), np.int32)
    previous = np.insert(labels[:, :1], 0, TAG, 1)
    with tf.GradientTape(persistent=True) as tape:
        logits = [
            losses._logits(network, network([np.tile(source, (36, 1)), previous, SEED]))
            for network, source in zip(networks, SOURCE, strict=False)
        ]
        from_x, from_y = (tf.gather(tf.nn.log_softmax(one), labels, batch_dims=2) for one in logits)
        chance = tf.exp(tf.reduce_sum(from_x, 1))
        exact = tf.reduce_sum(chance * tf.reduce_sum(from_x - from_y, 1))
        sampled = tf.reduce_sum(
            tf.stop_gradient(chance) * losses.policy_gradient_losses(from_x, from_y)
        )
    return tape, networks[0], logits, chance, exact, sampled


def test_the_e_steps_expected_gradient_under_sampling_is_the_kl_gradient(enumerated):
    tape, network, _, chance, exact, sampled = enumerated
    assert float(tf.reduce_sum(chance)) == pytest.approx(1, abs=1e-5)
    weights = [weight.value for weight in network.trainable_weights]
    for got, expected in zip(
        tape.gradient(sampled, weights), tape.gradient(exact, weights), strict=True
    ):
        got, expected = tf.convert_to_tensor(got), tf.convert_to_tensor(expected)
        assert np.abs(expected).max() > 0
        np.testing.assert_allclose(got, expected, atol=1e-4)


def test_next_token_divergences_add_up_to_the_kl(enumerated):
    _, _, logits, chance, exact, _ = enumerated
    # With the roles swapped, it is the KL that the fixture enumerates.
    expected = tf.reduce_sum(
        chance * tf.reduce_sum(losses.next_token_divergences(*logits[::-1]), 1)
    )
    assert float(expected) == pytest.approx(float(exact), rel=1e-4)


@pytest.fixture(scope="module")
def ta_nmt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ta_nmt")
    config = toy_config(
        "triangle",
        folder,
        4,
        triangle={"recipe": "ta_nmt", "e_step": "as_written", "e_step_batch": 0.5},
        network={"dropout": 0.0},
        training={"accumulation": 2},
    )
    return fit(config, folder / "run")


def test_each_step_changes_only_its_own_model_on_batches_that_are_half_true(ta_nmt):
    method, this = ta_nmt.method, Round(0, 0, 0.0)
    stage = method.stages()[-1]
    assert list(stage.objectives) == [
        "e_step/en_to_xx",
        "m_step/xx_to_yy",
        "e_step/yy_to_xx",
        "m_step/xx_to_en",
    ]
    batches = next(iter(stage.batches(this, stage.generate(this))))
    weights = named_weights(method.models())
    for name, objective in stage.objectives.items():
        batch, before = batches[name], snapshot(weights)
        objective.prepare(method.config.training, method.job.devices)
        objective.train_step(Step(batch, 0.01, tf.constant(0, tf.int64)))
        changed = {
            key.split("/")[0]
            for key, now in snapshot(weights).items()
            if (now != before[key]).any()
        }
        assert changed == {name.split("/")[1]}

        direction = tuple(name.split("/")[1].split("_to_"))
        source, target = (method.job.vocabularies[language] for language in direction)
        true = list(
            zip(
                source.texts(batch["true_source"]),
                target.texts(batch["true_target"][:, 1:]),
                strict=True,
            )
        )
        assert len(true) == len(batch["source"]) and set(true) <= set(
            method.corpus.parallel.pairs(direction)
        )


def test_a_round_is_one_pass_of_the_m_step_beside_smaller_batches_of_the_e_step(ta_nmt):
    stage, this = ta_nmt.method.stages()[-1], Round(0, 0, 0.0)
    batches = list(stage.batches(this, stage.generate(this)))
    rows = {name: [len(batch[name]["source"]) for batch in batches] for name in stage.objectives}
    assert sum(rows["m_step/xx_to_yy"]) == ta_nmt.method.config.triangle.round_sentences
    assert sum(rows["e_step/en_to_xx"]) < 0.75 * sum(rows["m_step/xx_to_yy"])


def test_em_leaves_no_network_worse_than_it_began(ta_nmt):
    first, last = (result.values for result in ta_nmt.position.results)
    scored = [name for name in first if name.startswith("dev/chrf/")]
    assert len(scored) > 1 and all(last[name] >= first[name] for name in scored)


@pytest.mark.parametrize(
    ("recipe", "stages"),
    [
        (
            "teacher_student",
            ["small corpora", "teacher en_to_yy", "teacher yy_to_en", "teacher-student"],
        ),
        ("ta_nmt_gi", ["small corpora", "back-translation", "EM"]),
    ],
)
def test_the_baselines_run_on_separate_transformers(tmp_path, recipe, stages):
    network = {"kind": "transformer", "dropout": 0.0}
    config = toy_config("triangle", tmp_path, 4, triangle={"recipe": recipe}, network=network)
    assert [result.name for result in fit(config, tmp_path / "run").position.results] == stages


def test_a_run_can_go_on_from_anothers_first_stage(ta_nmt, tmp_path):
    options = {"recipe": "back_translation", "pretrain_share": 0}
    with pytest.raises(ValueError, match="init_from"):
        toy_config("triangle", tmp_path, triangle=options)
    config = toy_config(
        "triangle",
        tmp_path,
        1,
        triangle=options,
        network={"dropout": 0.0},
        training={"init_from": ta_nmt.method.job.folder.path},
    )
    position = fit(config, tmp_path / "run").position
    assert [result.name for result in position.results] == ["back-translation"]
    before = ta_nmt.position.results[-1].values
    assert position.history[0].values == pytest.approx(before)


def test_two_languages_are_no_triangle(tmp_path):
    with pytest.raises(UserError, match="three languages"):
        load_corpus(
            Config.model_validate(
                toy_settings("supervised", tmp_path)
                | {"method": "triangle", "triangle": {"recipe": "ta_nmt"}}
            )
        )
