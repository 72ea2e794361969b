"""Exports of networks that never trained: what holds for any weights, and what calibration uses."""

import random
import shutil

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tests.loading import every_way_of_loading
from tests.toys import WORDS, toy_config, write_rows
from tfpivot import api
from tfpivot.alignment.lexicon import Lexicon
from tfpivot.config.file import dump_config, with_overrides
from tfpivot.corpus.contents import Caption, Corpus
from tfpivot.corpus.load import load_corpus
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.networks.translators import build_networks, named_weights
from tfpivot.run.calibration import learn_from_text
from tfpivot.run.calibration_text import sample_of_corpus, sample_of_run
from tfpivot.run.export_settings import config_for_export, read_approved, remember_settings
from tfpivot.run.exporting import export_saved_model, stored_calibration
from tfpivot.run.run_folder import RunFolder
from tfpivot.text.slots import SLOTS
from tfpivot.training.checkpoint import Checkpoint, snapshot
from tfpivot.training.position import Position

XX_EN = ("xx", "en")
SPANS = ["2,5", "88801", "%s", "{name}", "[X12X]", "https://a.example/b?c=1", "🙂", "Ωμέγα"]
LAYOUT = ["\n", "\r\n", "\t", "\n\n  - ", "\n• "]


def untrained_run(path, with_slots=True, **sections):
    config = toy_config("supervised", path / "data", **sections)
    corpus, folder = load_corpus(config)[0], RunFolder(path / "run")
    texts = {language: corpus.training_text(language) for language in XX_EN}
    joint = config.network.kind == "transformer"
    vocabularies = Vocabularies.learn(texts, config.vocabulary, joint, with_slots)
    random.seed(0)
    networks = build_networks(config.network, vocabularies, config.directions)
    weights = snapshot(named_weights(list(networks.values())))
    Checkpoint(Position(), {"weights": weights}).write(folder.checkpoint)
    folder.vocabulary.write_text(vocabularies.to_json(), "utf-8")
    folder.config.write_text(dump_config(config), "utf-8")
    return folder, config, corpus, vocabularies


@pytest.fixture(scope="module", params=["transformer with slots", "lstm without"])
def version(request, tmp_path_factory):
    path, kind = tmp_path_factory.mktemp("untrained"), request.param.split()[0]
    folder, config, corpus, _ = untrained_run(
        path,
        kind == "transformer",
        network={"kind": kind, "shared": kind == "transformer"},
        decoding={"beam_size": 1} if kind == "transformer" else {},
    )
    terms = write_rows(path / "terms.tsv", [("we9 la", "TERM")])
    config = with_overrides(config, [f"data.glossary=[{{languages: [xx, en], path: {terms}}}]"])
    return export_saved_model(folder, config, read_approved(config), corpus)


@pytest.fixture(scope="module")
def translate(version):
    with api.open_translator(version) as translator:
        yield lambda texts: translator.translate(texts, XX_EN)


@given(texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=4))
def test_any_text_is_answered_and_gains_no_line(translate, texts):
    for text, translation in zip(texts, translate(texts), strict=True):
        assert translation.refusal is None and np.isfinite(translation.score)
        assert translation.text.count("\n") == text.count("\n")
        assert all(translation.text.count(slot) == text.count(slot) for slot in SLOTS)


@given(text=st.text(st.characters(categories=["P", "Nd", "Zs", "Sm"]), max_size=12))
def test_text_without_letters_comes_back_as_it_is(translate, text):
    (translation,) = translate([text])
    assert (translation.text, translation.flags) == (text, ())


@given(
    words=st.lists(st.sampled_from(WORDS["xx"]), min_size=1, max_size=4),
    spans=st.lists(st.sampled_from([*SPANS, "we9 la"]), unique=True, max_size=4),
    order=st.randoms(),
    layout=st.sampled_from(LAYOUT),
)
def test_spans_terms_and_layout_survive_any_weights(translate, words, spans, order, layout):
    parts = [*words, *spans]
    order.shuffle(parts)
    (translation,) = translate([f" {' '.join(parts)}.{layout}Moro <b>zum</b> nek.\n"])
    first, second = translation.text.split(layout, 1)
    assert first.startswith(" ") and second.endswith("\n")
    assert all(first.count(span.replace("we9 la", "TERM")) == 1 for span in spans)
    assert second.count("b>") == 2 and second.index("<b>") < second.index("</b>")


def test_a_search_that_reaches_its_limit_is_flagged(translate):
    assert any("length" in one.flags for one in translate(WORDS["xx"]))


@pytest.mark.parametrize("version", ["lstm without"], indirect=True)
def test_two_vocabularies_stay_apart_however_the_export_is_loaded(version):
    assert len(set(every_way_of_loading(version, ["Moro zum nek.", "Tilu 2,5 kol."]))) == 2


def test_a_calibration_belongs_to_its_weights(version):
    folder = RunFolder(version.parents[1])
    assert stored_calibration(folder, "other weights") is None


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory):
    return untrained_run(tmp_path_factory.mktemp("plain"))


def test_the_length_limit_comes_from_the_training_pairs(plain_run):
    vocabularies, corpus = plain_run[3], Corpus()
    long = " ".join(WORDS["en"] * 4)
    corpus.parallel.add(XX_EN, [("moro", long), ("Tilu kol.", "Blue cat.")] * 20)
    sample = sample_of_corpus(corpus, [XX_EN], vocabularies.languages)
    limits = learn_from_text(sample, vocabularies, "", Lexicon({}))[XX_EN].limits
    source, target = (vocabularies["xx"].ids([text]).size for text in ("moro", long))
    assert limits.length_ratio * source + limits.length_margin >= target > 3 * source + 10


def test_the_length_into_a_terse_language_comes_from_glosses(plain_run):
    vocabularies, direction = plain_run[3], XX_EN[::-1]
    corpus = Corpus(monolingual={"en": ["Red cat runs sits eats."] * 30, "xx": ["Tilu."] * 30})
    words = list(zip(WORDS["en"], WORDS["xx"], strict=True))
    lexicon = Lexicon(
        {direction: {a: [(b, 1)] for a, b in words}, XX_EN: {b: [(a, 1)] for a, b in words}}
    )
    sample = sample_of_corpus(corpus, [direction, XX_EN], vocabularies.languages)
    plain, held = (learn_from_text(sample, vocabularies, "", one) for one in (Lexicon({}), lexicon))
    assert plain[direction].limits.usual_ratio < 0.6 < held[direction].limits.usual_ratio < 1.5
    assert held[direction].limits.brevity_penalty and held[XX_EN] == plain[XX_EN]


def test_a_zero_resource_run_is_calibrated_on_neither_dev_pairs_nor_test_text():
    corpus = Corpus(
        captions={language: [Caption(None, f"{language} trained")] for language in XX_EN},
        dev_captions={"xx": [Caption(None, "xx held out")]},
    )
    corpus.dev.add(XX_EN, [("xx dev", "en dev")])
    corpus.test.add(XX_EN, [("xx test", "en test")])
    sample = sample_of_corpus(corpus, [XX_EN, XX_EN[::-1]], list(XX_EN))
    assert sample.held_out[XX_EN].sources == ["xx held out"]
    assert sample.held_out[XX_EN].scored == [("xx dev", "en dev")]
    for held_out in sample.held_out.values():
        held_out.scored = []
    assert " dev" not in repr(sample) and " test" not in repr(sample)


def test_a_run_whose_data_is_gone_is_calibrated_on_its_records_or_its_vocabulary(tmp_path):
    folder, config, corpus, vocabularies = untrained_run(tmp_path)
    pairs = corpus.parallel.pairs(XX_EN)
    write_released_records(folder, vocabularies, pairs)
    shutil.rmtree(tmp_path / "data")
    sample = sample_of_run(folder, config, vocabularies)
    held_out = sample.held_out[XX_EN]
    assert sample.origin == "records" and held_out.sources and not held_out.scored
    assert {*sample.texts["xx"], *held_out.sources} == {source for source, _ in pairs}

    shutil.rmtree(folder.records)
    calibration = learn_from_text(
        sample_of_run(folder, config, vocabularies), vocabularies, "", Lexicon({})
    )
    assert calibration.origin == "vocabulary" and "z" in calibration.spellings["xx"].letters


def write_released_records(folder, vocabularies, pairs):
    shard = folder.records / "xx_to_en" / "digest" / f"00000-{len(pairs)}.tfrecord"
    shard.parent.mkdir(parents=True)
    sources, targets = zip(*pairs, strict=True)
    sides = vocabularies["xx"].ids(sources), vocabularies["en"].ids(targets, vocabularies.tag("en"))
    with tf.io.TFRecordWriter(str(shard)) as file:
        for rows in zip(*sides, strict=True):
            example = tf.train.Example()
            for name, ids in zip(("source", "target"), rows, strict=True):
                example.features.feature[name].int64_list.value.extend(ids[ids > 0])
            file.write(example.SerializeToString())


def test_what_export_sets_stays_until_it_is_set_again(plain_run):
    folder, config = plain_run[:2]

    def exported(config, *overrides):
        folder.config.write_text(dump_config(config), "utf-8")
        used = config_for_export(folder, config, overrides)
        remember_settings(folder, used)
        return used.decoding.beam_size, used.decoding.search

    assert exported(config, "decoding.beam_size=2") == (2, "best")
    assert exported(config, "decoding.search=reference") == (2, "reference")
    assert exported(config) == (2, "reference")
    assert exported(with_overrides(config, ["decoding.beam_size=6"])) == (6, "reference")
    assert exported(config, "decoding.search=best") == (None, "best")


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("network.width=8", "can change after training"),
        ("data.memory=[{languages: [xx, en], path: gone.tsv}]", "gone.tsv: no such file.*--set"),
    ],
)
def test_a_wrong_override_names_the_cure(plain_run, override, message):
    with pytest.raises(UserError, match=message):
        read_approved(config_for_export(*plain_run[:2], [override]))
