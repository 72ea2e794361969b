import random
import shutil

import numpy as np
import pytest

from tests.toys import (
    assert_same_weights,
    fit,
    meanings,
    say,
    toy_config,
    toy_settings,
    weights_of,
    write_rows,
)
from tfpivot import api
from tfpivot.config import Config, VocabularyConfig
from tfpivot.config.file import load_config
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.run.fine_tuning import with_new_letters
from tfpivot.run.opening import open_run, read_for_new_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import seen_by

XX_EN = ("xx", "en")


def in_cyrillic(count):
    return [(say(m, "yy"), say(m, "en")) for m in meanings(count, random.Random(1))]


def test_fine_tuning_starts_from_the_earlier_network_vocabulary_and_weights(first, tmp_path):
    training = {"init_from": str(first), "learning_rate": 1e-7}
    settings = toy_settings("supervised", tmp_path, 2, seed=5, training=training)
    del settings["network"], settings["vocabulary"]
    fit(Config.model_validate(settings), tmp_path / "run")
    assert_same_weights(first, tmp_path / "run", 1e-5)
    described = load_config(tmp_path / "run/config.yaml")
    assert (described.network.width, described.vocabulary.size) == (16, 400)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"network": {"width": 32}}, "network.width: 16"),
        ({"vocabulary": {"size": 900}}, "vocabulary.size: 400"),
        ({"vocabulary": {"kind": "words"}}, "vocabulary.kind: sentencepiece"),
        ({"method": "image_pivot"}, "cannot train.*lstm"),
    ],
)
def test_a_clash_with_the_earlier_run_is_refused(first, tmp_path, sections, message):
    settings = toy_settings("supervised", tmp_path, training={"init_from": str(first)})
    for name, section in sections.items():
        settings[name] = section if name == "method" else settings[name] | section
    with pytest.raises(UserError, match=message):
        fit(Config.model_validate(settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_new_script_is_learned_and_the_earlier_sentences_stay_unscored(run, first, tmp_path):
    earlier = load_config(first / "config.yaml")
    trained_on = read_for_new_run(earlier).corpus.parallel.pairs(XX_EN)[:5]
    pairs = in_cyrillic(200)
    data = {
        "parallel": [{"languages": XX_EN, "path": write_rows(tmp_path / "new.tsv", pairs)}],
        "test": [{"languages": XX_EN, "path": write_rows(tmp_path / "old.tsv", trained_on)}],
    }
    training = {"init_from": str(run), "learning_rate": 0.02, "warmup_steps": 5}
    config = toy_config("supervised", tmp_path, 100, data=data, training=training)
    assert api.check(config)["unscored"]["earlier_run"] == 5
    method = fit(config, tmp_path / "tuned").method
    assert not method.corpus.test
    # Two words and a stop, where bytes would take fifteen tokens.
    assert np.count_nonzero(method.job.vocabularies["xx"].ids(["Ашт дора."])) <= 5
    sources, references = zip(*pairs, strict=True)
    found = method.generator.texts(XX_EN, sources)
    assert (
        np.mean([a.split()[0] == b.split()[0] for a, b in zip(found, references, strict=True)])
        > 0.9
    )
    assert weights_of(tmp_path / "tuned").keys() == weights_of(run).keys()

    shutil.rmtree(run)
    seen = seen_by(RunFolder(tmp_path / "tuned"))
    assert seen.sentences.meets(["xx"], [(source,) for source, _ in trained_on]).all()
    assert not seen.unrecorded and not open_run(config, RunFolder(tmp_path / "tuned")).corpus.test


@pytest.mark.parametrize(
    "settings",
    [{"size": 400}, {"size": 400, "fold_capitals": True}, {"size": 400, "kind": "words"}],
)
def test_new_letters_get_tokens_and_old_text_keeps_its_own(settings):
    settings = VocabularyConfig(**settings)
    new, old = map(list, zip(*in_cyrillic(200), strict=True))
    before = Vocabularies.learn({"xx": old, "en": old}, settings, joint=True)
    assert with_new_letters(before, {"xx": old}, settings)["xx"] is before["xx"]

    extended = with_new_letters(before, {"xx": new, "en": old}, settings)
    after = Vocabularies.from_json(extended.to_json())
    assert after["xx"] is after["en"]
    np.testing.assert_array_equal(after["en"].ids(old), before["en"].ids(old))
    assert after["xx"].texts(after["xx"].ids(new)) == new
    assert after["xx"].ids(new).shape[1] <= 10
