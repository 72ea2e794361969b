"""Runs that the first release wrote (run.json format 2, checkpoint format 1).

released.tar.xz has, for each method: generated text, the user's config.yaml, and `run` without
its TensorBoard files and with relative paths in its config. `image_pivot` was stopped at step 57
of 60 and `grounded` at 194 of 200. The others have greedy.tsv, their translations at the time.
"""

import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.toys import fit, weights_of
from tfpivot import api
from tfpivot.config.file import load_config
from tfpivot.errors import UserError
from tfpivot.run.opening import open_run, read_for_new_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import seen_by

XX_EN = ("xx", "en")
STEPS = {"supervised": 300, "triangle": 200, "grounded": 200, "image_pivot": 60}
UNFINISHED = ("grounded", "image_pivot")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def rows_of(path):
    return [tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()]


def translations(model, sources):
    with api.open_translator(model) as translator:
        return [translation.text for translation in translator.translate(sources, XX_EN)]


def rewritten(folder, *unset):
    settings = yaml.safe_load((folder / "config.yaml").read_text())
    kept = {name: section for name, section in settings.items() if name not in unset}
    (folder / "later.yaml").write_text(yaml.safe_dump(kept))
    return folder / "later.yaml"


def distance(before, after):
    return max(np.abs(after[name][: len(before[name])] - before[name]).max() for name in before)


@pytest.mark.parametrize("method", STEPS)
def test_it_resumes_exports_and_translates(released, method):
    folder, run = released / method, released / method / "run"
    before = weights_of(run)
    config = load_config(rewritten(folder, "network"), ["decoding.beam_size=1"])
    metrics = api.train(config, run)
    assert metrics["steps"] == STEPS[method]
    if method in UNFINISHED:
        assert 0 < distance(before, weights_of(run)) < 0.05
        english = {word for _, text in rows_of(folder / "test.tsv") for word in text.split()}
        assert set(translations(run, ["Moro zum nek."])[0].split()) & english
    else:
        assert distance(before, weights_of(run)) == 0
        sources, expected = map(list, zip(*rows_of(folder / "greedy.tsv"), strict=True))
        assert translations(run, sources) == expected
    assert open_run(config, RunFolder(run)).start.position.finished


def test_its_own_export_translates(released):
    assert translations(released / "supervised/run", ["Moro zum nek."]) == ["Red dog runs."]


@pytest.mark.parametrize("method", STEPS)
def test_it_is_fine_tuned(released, method):
    folder = released / method
    overrides = ["training.init_from=run", "training.max_steps=1", "training.learning_rate=1e-6"]
    if method == "image_pivot":
        overrides.append("image_pivot.schedule=end_to_end")
    fit(load_config(rewritten(folder, "network", "vocabulary"), overrides), folder / "tuned")
    assert distance(weights_of(folder / "run"), weights_of(folder / "tuned")) < 1e-4


@pytest.mark.parametrize("method", ["supervised", "triangle", "grounded"])
def test_without_its_method_it_is_the_same_run(released, method):
    folder = released / method
    opened = open_run(load_config(rewritten(folder, "method")), RunFolder(folder / "run"))
    assert opened.resumes and opened.config.method == method
    assert opened.config.vocabulary.fold_capitals == (method == "triangle")
    assert not [note for note in opened.inspection.notes if "triangle.e_step_batch" in note]


def test_a_finished_one_takes_a_larger_budget(released):
    folder = released / "supervised"
    config = load_config(folder / "config.yaml", ["training.max_steps=400"])
    position = open_run(config, RunFolder(folder / "run")).start.position
    assert not position.finished and position.carried.progress == 0.75


@pytest.mark.parametrize("kept", ["records", "files", "nothing"])
@pytest.mark.parametrize("method", ["triangle", "image_pivot"])
def test_what_it_has_seen_is_found_out_or_said_to_be_unknown(released, method, kept):
    folder = released / method
    corpus = read_for_new_run(load_config(folder / "config.yaml")).corpus
    if kept != "records":
        shutil.rmtree(folder / "run/records")
    if kept != "files":
        for path in folder.glob("*.tsv"):
            path.unlink()
    seen = seen_by(RunFolder(folder / "run"))
    if kept == "nothing":
        assert "not known which sentences" in seen.warnings()[0]
        return
    assert not seen.warnings() and not seen.sentences.meets(XX_EN, corpus.test.pairs(XX_EN)).any()
    for language in XX_EN:
        assert all(seen.sentences.has(language, text) for text in corpus.training_text(language))


@pytest.mark.parametrize("files", ["untouched", "copied", "moved", "edited", "others"])
def test_other_digests_are_put_down_to_the_cleaning_unless_the_files_differ(released, files):
    folder = released / "supervised"
    identity, pairs = folder / "run/run.json", folder / "train.tsv"
    written = identity.stat().st_mtime
    identity.write_text(identity.read_text().replace("rows, digest ", "rows, digest 0"))
    os.utime(identity, (written, written))
    now = pairs if files in ("untouched", "copied", "edited") else folder / "elsewhere.tsv"
    if files == "moved":
        pairs.rename(now)
    elif files != "untouched":
        now.write_text(pairs.read_text() + ("" if files == "copied" else "Moro moro.\tDog dog.\n"))
        os.utime(now, (written + 1, written + 1))
    config = load_config(folder / "config.yaml", [f"data.parallel.0.path={now.name}"])
    if files in ("edited", "others"):
        with pytest.raises(UserError, match="data.parallel xx-en: was"):
            open_run(config, RunFolder(folder / "run"))
    else:
        assert open_run(config, RunFolder(folder / "run")).resumes
