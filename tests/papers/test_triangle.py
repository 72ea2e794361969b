import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

from tests.networks.tiny import SEED, SOURCE, TAG, tiny_network
from tests.toys import fit, is_held_out, say, toy_config, toy_settings, write_rows
from tfpivot.config import Config
from tfpivot.corpus.load import load_corpus
from tfpivot.errors import UserError
from tfpivot.networks.translators import named_weights
from tfpivot.papers import triangle_losses as losses
from tfpivot.papers.triangle import Triangle
from tfpivot.training.checkpoint import restore, snapshot
from tfpivot.training.loop import Trainer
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


UNTAUGHT = 3  # a colour that the yy–xx corpus lacks
MEANINGS = [
    [colour, animal, *deeds]
    for colour, animal, count in itertools.product(range(4), range(4, 8), range(3))
    for deeds in itertools.permutations(range(8, 12), count)
]
TRAINED = [meaning for meaning in MEANINGS if not is_held_out(meaning)]
DEV, TESTED = (list(filter(is_held_out, MEANINGS))[half::2] for half in (0, 1))


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """TA-NMT on separate Transformers, where xx→yy can learn one word only through English."""
    folder = tmp_path_factory.mktemp("learned")

    def pairs(name, languages, meanings):
        rows = [[say(meaning, language) for language in languages] for meaning in meanings]
        return {"languages": languages, "path": write_rows(folder / f"{name}.tsv", rows)}

    settings = toy_settings(
        "triangle",
        folder,
        240,
        directions=[["xx", "yy"]],
        triangle={"recipe": "ta_nmt", "pretrain_share": 0.5, "round_sentences": 300},
        network={"kind": "transformer", "dropout": 0.0, "width": 32},
        training={"learning_rate": 0.01, "warmup_steps": 10, "max_epochs": 1000},
    )
    settings["data"]["parallel"] = [
        pairs("rich", ["en", "yy"], TRAINED),
        pairs("whole", ["en", "xx"], TRAINED[:-5]),
        pairs("lacking", ["yy", "xx"], [m for m in TRAINED if UNTAUGHT not in m]),
    ]
    settings["data"] |= {"dev": [pairs("dev", ["yy", "xx"], DEV)], "test": []}
    starts, begin = {}, Trainer._begin

    def noting_the_start(trainer, stage, later):
        starts[stage.name] = snapshot(trainer._weights)
        begin(trainer, stage, later)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "_begin", noting_the_start)
        method, position, _ = fit(Config.model_validate(settings), folder / "run")
    return SimpleNamespace(method=method, position=position, settings=settings, start=starts["EM"])


def test_ta_nmt_learns_through_the_rich_pair_what_a_small_corpus_lacks(learned):
    tested = [meaning for meaning in TESTED if UNTAUGHT in meaning]
    weights = named_weights(learned.method.models())

    def share_right(values):
        restore(weights, values)
        found = learned.method.generator.texts(("xx", "yy"), [say(m, "xx") for m in tested])
        return np.mean([text == say(m, "yy") for text, m in zip(found, tested, strict=True)])

    before, after = map(share_right, [learned.start, snapshot(weights)])
    assert before < 0.1 and after > 0.6


def test_back_translation_pairs_real_targets_with_made_sources(learned):
    method = learned.method
    made = method._back_translation(1.0).generate(Round(0, 0, 0.0))
    assert set(made) == {"en_to_xx", "xx_to_en", "yy_to_xx", "xx_to_yy"}
    vocabulary, examples = method.job.vocabularies["xx"], made["en_to_xx"]
    sources, targets = map(vocabulary.texts, (examples["source"], examples["target"][:, 1:]))
    assert set(targets) <= set(method.corpus.unpaired_text("xx"))
    english = {say(meaning, "xx"): say(meaning, "en") for meaning in MEANINGS}
    assert np.mean([english[t] == s for s, t in zip(sources, targets, strict=True)]) > 0.6


def going_on(learned, **triangle):
    training = {"max_steps": 4, "validations": 2, "init_from": learned.method.job.folder.path}
    triangle = {"pretrain_share": 0, "round_sentences": 41} | triangle
    return Config.model_validate(learned.settings | {"training": training, "triangle": triangle})


def stages_of(method, config):
    return Triangle(replace(method.job, config=config)).stages()


@pytest.mark.parametrize(
    ("recipe", "guards"),
    [
        ("back_translation", [("back-translation", True)]),
        ("ta_nmt_gi", [("back-translation", False), ("EM", True)]),
    ],
)
def test_only_a_stage_that_cools_down_may_return_to_its_start(learned, recipe, guards):
    stages = stages_of(learned.method, going_on(learned, recipe=recipe))
    assert [(stage.name, stage.may_keep_start) for stage in stages] == guards


def test_students_go_on_from_an_earlier_run_and_so_may_teachers(learned, tmp_path):
    with pytest.raises(ValueError, match="init_from"):
        toy_config("triangle", tmp_path, triangle={"recipe": "ta_nmt", "pretrain_share": 0})
    method, position, _ = fit(going_on(learned, recipe="teacher_student"), tmp_path / "run")
    names = [result.name for result in position.results]
    assert names == ["teacher en_to_yy", "teacher yy_to_en", "teacher-student"]
    start = next(m for m in position.history if m.stage == "teacher-student")
    assert start.values == pytest.approx(learned.position.results[-1].values)

    config = going_on(learned, recipe="teacher_student", teacher_share=0)
    with pytest.raises(UserError, match="has no teachers"):
        stages_of(method, config)
    config.training.init_from = tmp_path / "run"
    assert [(s.name, s.share) for s in stages_of(method, config)] == [("teacher-student", 1)]


def test_two_languages_are_no_triangle(tmp_path):
    with pytest.raises(UserError, match="three languages"):
        load_corpus(
            Config.model_validate(
                toy_settings("supervised", tmp_path)
                | {"method": "triangle", "triangle": {"recipe": "ta_nmt"}}
            )
        )
