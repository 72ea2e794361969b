import itertools
import random

import numpy as np
import pytest
import tensorflow as tf

from tests.networks.tiny import SEED, SOURCE, TAG, tiny_network
from tests.toys import fit, is_held_out, meanings, say, toy_config, toy_settings, write_rows
from tfpivot.config import Config
from tfpivot.corpus.load import load_corpus
from tfpivot.errors import UserError
from tfpivot.networks.translators import named_weights
from tfpivot.papers import triangle_losses as losses
from tfpivot.papers.triangle_mixture import sound
from tfpivot.training.checkpoint import snapshot
from tfpivot.training.objective import Step
from tfpivot.training.stage import Round

LEARNING = {
    "network": {"width": 32, "hidden": 64, "dropout": 0.1},
    "training": {"learning_rate": 0.006, "warmup_steps": 20},
}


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


def test_translations_that_loop_or_break_off_are_not_sound():
    real = np.tile([5, 6, 7, 8, 9, 10, 1], (5, 1))
    made = np.array(
        [
            [15, 16, 17, 18, 19, 20, 1, 0],
            [15, 16, 15, 16, 19, 20, 21, 1],
            [15, 16, 17, 18, 19, 1, 0, 0],
            [15, 16, 15, 16, 15, 16, 1, 0],
            [15, 1, 0, 0, 0, 0, 0, 0],
        ]
    )
    assert sound(made, real).tolist() == [True, True, True, False, False]


def assert_translates_both_ways(method):
    chosen = meanings(50, random.Random(1))
    for source, target in (("xx", "en"), ("en", "xx")):
        found = method.generator.texts((source, target), [say(m, source) for m in chosen])
        assert sum(text == say(m, target) for text, m in zip(found, chosen, strict=True)) > 35


def learning_settings(folder, steps, **options):
    """With a dev set of its own: the few pairs held out of a toy corpus choose weights by luck."""
    options["round_sentences"] = 300
    settings = toy_settings("triangle", folder, steps, **LEARNING, triangle=options)
    chosen = [m for m in meanings(400, random.Random(2)) if is_held_out(m)]
    dev = write_rows(folder / "dev.tsv", [[say(m, "xx"), say(m, "yy")] for m in chosen])
    settings["data"]["dev"] = [{"languages": ["xx", "yy"], "path": dev}]
    return settings


def test_the_default_learns_from_both_small_corpora(tmp_path):
    settings = learning_settings(tmp_path, 400, e_step="none")
    method, position, _ = fit(Config.model_validate(settings), tmp_path / "run")
    assert_translates_both_ways(method)
    first, last = (result.values["dev/chrf/yy_to_xx"] for result in position.results)
    assert last > first


def test_the_default_learns_directions_that_have_no_parallel_text(tmp_path):
    # The default share of so short a run leaves the first stage too few steps.
    settings = learning_settings(tmp_path, 700, pretrain_share=0.35)
    settings["data"]["parallel"] = [
        p for p in settings["data"]["parallel"] if set(p["languages"]) != {"en", "xx"}
    ]
    assert_translates_both_ways(fit(Config.model_validate(settings), tmp_path / "run").method)


def test_two_languages_are_no_triangle(tmp_path):
    with pytest.raises(UserError, match="three languages"):
        load_corpus(
            Config.model_validate(toy_settings("supervised", tmp_path) | {"method": "triangle"})
        )
