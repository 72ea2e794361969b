import csv
import random
from pathlib import Path

import numpy as np
import pytest

from tests.alignment import distant
from tests.toys import TINY, assert_same_weights, fit, toy_config, write_rows
from tfpivot.config import Config
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.demo import SETTINGS
from tfpivot.demo_world import draw_world
from tfpivot.scoring.metrics import paper_bleu
from tfpivot.training.stage import Round


@pytest.mark.parametrize("shuffled", [False, True])
def test_it_learns_a_generated_language_only_from_the_right_pictures(tmp_path, shuffled):
    world = draw_world(
        tmp_path, pictures_per_language=800, test_sentences=50, shuffle_pictures=shuffled
    )
    training = SETTINGS["training"] | {"max_steps": 450, "validations": 2}
    config = Config.model_validate(SETTINGS | {"data": world.data, "training": training})
    method = fit(config, tmp_path / "run").method
    sources, references = zip(*world.test_pairs, strict=True)
    bleu = paper_bleu(method.generator.texts(("xx", "en"), sources), references, "en")
    assert bleu < 20 if shuffled else bleu > 50


@pytest.mark.parametrize("shuffled", [False, True])
def test_it_learns_a_distant_language_only_from_the_right_pictures(tmp_path, shuffled):
    sides, captions, names, features = distant.sides(shuffled, 2500), [], [], []
    for side in sides:
        own = [f"{side.language}{n}.png" for n in range(len(side.texts))]
        path = write_rows(tmp_path / f"{side.language}.tsv", zip(own, side.texts, strict=True))
        captions.append({"language": side.language, "path": path})
        names += own
        features += list(side.pictures)
    np.savez(tmp_path / "features.npz", names=names, features=features)
    settings = {
        "directions": [["zz", "en"], ["en", "zz"]],
        "data": {"captions": captions, "images": tmp_path / "features.npz"},
        "network": TINY
        | {"width": 48, "hidden": 96, "heads": 4, "encoder_layers": 2, "dropout": 0.05},
        "training": {"max_steps": 700, "validations": 2, "batch_tokens": 400},
        "recipe": {"round_sentences": 1000},
    }
    method = fit(Config.model_validate(settings), tmp_path / "run").method
    taught = {text for side in sides for text in side.texts}
    pairs = [(distant.terse(scene), distant.wordy(scene)) for scene in distant.scenes(300, "new")]
    terse, wordy = zip(*(pair for pair in pairs if taught.isdisjoint(pair)), strict=True)
    for direction, sources, wanted in ((("zz", "en"), terse, wordy), (("en", "zz"), wordy, terse)):
        right = np.mean(np.array(method.generator.texts(direction, sources)) == wanted)
        assert right < 0.1 if shuffled else right > 0.6


@pytest.mark.parametrize("method", ["grounded", "image_pivot"])
def test_nothing_learned_without_pairs_depends_on_test_or_dev_text(tmp_path, method):
    config = toy_config(method, tmp_path, 12, training={"validations": 6})
    test = config.data.test[0]
    config.data.dev = [test]
    first = fit(config, tmp_path / "first").method.job.folder
    rows = [line.split("\t") for line in Path(test.path).read_text("utf-8").splitlines()]
    # Wrong translations, and new words and letters: common enough for any vocabulary or lexicon.
    wrong = zip([a for a, _ in rows], [b for _, b in rows[::-1]], strict=True)
    new = [(f"Žwąq {a}", f"Œfßø {b}") for a, b in rows * 5]
    write_rows(Path(test.path), [*wrong, *new])
    second = fit(config, tmp_path / "second").method.job.folder
    assert_same_weights(first.path, second.path)
    pieces = [Vocabularies.from_json(run.vocabulary.read_text("utf-8")) for run in (first, second)]
    assert all(pieces[0][code].pieces() == pieces[1][code].pieces() for code in ("xx", "en"))
    if method == "grounded":
        assert first.lexicon_cache.read_bytes() == second.lexicon_cache.read_bytes()


def test_known_words_win_and_true_pairs_are_mixed_in(tmp_path):
    known = write_rows(tmp_path / "known.tsv", [("moro", "hound"), ("=zip", "old wolf")])
    pairs = write_rows(tmp_path / "pairs.tsv", [("Tilu zum yob yob.", "Red cat eats twice.")])
    data = {
        "dictionary": [{"languages": ["xx", "en"], "path": known}],
        "parallel": [{"languages": ["xx", "en"], "path": pairs}],
    }
    method = fit(toy_config("grounded", tmp_path, 2, data=data), tmp_path / "run").method

    with (tmp_path / "run/lexicon.tsv").open(encoding="utf-8") as file:
        rows = [row[2:4] for row in csv.reader(file, "excel-tab") if row[0] == "xx"]
    assert [b for a, b in rows if a == "moro"] == ["hound"]
    assert ["tilu", "cat"] in rows and ["'= zip", "old wolf"] in rows

    pairs = {
        source.use.kind: source.pairs(0, 60, Round(0, 0, 1.0), random.Random(0))
        for source in method.sources
        if source.use.direction == ("en", "xx")
    }
    assert ("Red cat eats twice.", "Tilu zum yob yob.") in pairs["true"]
    with_known = [a.lower() for a, b in pairs["back-translated"] if b.startswith("Moro")]
    assert with_known and all("hound" in source for source in with_known)
