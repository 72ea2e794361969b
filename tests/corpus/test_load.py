import json
import subprocess
import sys

import numpy as np
import pytest

from tests.corpus.reading import load, numbered
from tfpivot.corpus.load import read_pairs
from tfpivot.corpus.pictures import PictureIndex
from tfpivot.errors import UserError

ENGLISH_GERMAN = (
    "A man is walking with his dog in the park.\tEin Mann geht mit seinem Hund im Park spazieren.\n"
    "Two children are playing on the street.\tZwei Kinder spielen auf der Straße.\n"
)


@pytest.fixture
def pictured(write, tmp_path):
    """Two captions for each of 100 pictures a language, of which every other one is missing."""
    names = [f"{language}{n}.jpg" for language in ("en", "de") for n in range(0, 100, 2)]
    np.savez(tmp_path / "f.npz", names=names, features=np.ones((len(names), 3), np.float32))
    rows = "".join(f"@{n // 2}.jpg\t@ text {n}\n" for n in range(200))
    captions = [
        {"language": language, "path": write(f"{language}.tsv", rows.replace("@", language))}
        for language in ("en", "de")
    ]
    return {"captions": captions, "images": tmp_path / "f.npz"}


def test_dev_and_test_sentences_leave_every_kind_of_training_data(write, bitext):
    corpus, inspection = load(
        "grounded",
        parallel=bitext("p.tsv", [("A DOOR", "x"), ("y", "ja"), ("tür", "yes"), ("z", "w")]),
        monolingual=[{"language": "de", "path": write("m.de", "TÜR\nHaus\n")}],
        captions=[{"language": "en", "path": write("c.tsv", "1.jpg\ta door\n1.jpg\ta cat\n")}],
        dev=bitext("d.tsv", [("yes", "Ja")]),
        test=bitext("t.tsv", [("Tür", "A door")], ("de", "en")),
    )
    assert corpus.parallel.pairs(("en", "de")) == [("tür", "yes"), ("z", "w")]
    assert corpus.unpaired_text("en") == ["a cat"]
    assert "TÜR" not in corpus.unpaired_text("de") + [
        c.text for c in corpus.dev_captions.get("de", [])
    ]
    assert corpus.test.pairs(("en", "de")) == [("A door", "Tür")]
    assert inspection.as_json()["leaks"] == {"dev": 1, "test": 3}


@pytest.mark.parametrize(("count", "held"), [(1, 0), (2, 1), (200, 10), (12_000, 500)])
def test_a_dev_set_is_held_out_once_for_both_directions(bitext, count, held):
    both = [("en", "de"), ("de", "en")]
    corpus, inspection = load("supervised", both, parallel=bitext("p.tsv", numbered(count)))
    dev, train = corpus.dev.pairs(both[0]), corpus.parallel.pairs(both[0])
    assert len(dev) == held == inspection.sources[0].held_out
    assert sorted(dev + train) == sorted(numbered(count))
    assert inspection.sources[0].kept == count


def test_the_held_out_set_follows_the_seed_and_not_the_test_set_or_the_order(bitext):
    def dev(rows, **keys):
        return load("supervised", parallel=bitext("p.tsv", rows), **keys)[0].dev.pairs(("en", "de"))

    rows = numbered(200)
    chosen = dev(rows)
    assert dev(rows[::-1]) == chosen != dev(rows, seed=2)
    others = [row for row in rows if row not in chosen][:100]
    assert dev(rows, test=bitext("t.tsv", others)) == chosen
    assert dev(rows, test=bitext("t.tsv", chosen[:1])) == chosen[1:]


def test_held_out_sentences_leave_the_other_sides_of_a_triangle(bitext):
    rich = bitext("r.tsv", numbered(100), ("en", "fr"))
    corpus, _ = load("triangle", parallel=bitext("p.tsv", numbered(100)) + rich)
    assert list(corpus.dev.by_languages) == [("en", "de")]
    assert len(corpus.parallel.pairs(("en", "fr"))) == 95
    assert not set(corpus.dev.sentences("en")) & set(corpus.training_text("en"))


@pytest.mark.parametrize(("method", "held"), [("grounded", 8), ("image_pivot", 4)])
def test_captions_are_held_out_by_picture_and_pairs_never(pictured, bitext, method, held):
    corpus, inspection = load(method, parallel=bitext("p.tsv", numbered(100)), **pictured)
    dev, train = corpus.dev_captions["de"], corpus.captions["de"]
    assert (len(dev), len(train), bool(corpus.dev)) == (held, 200 - held, False)
    assert {c.image for c in dev} & {c.image for c in train} <= {None}
    assert method == "grounded" or all(caption.image for caption in dev)
    source = inspection.as_json()["sources"][0]
    assert (source["kept"], source["dropped"]) == (200, {})
    assert source["notes"] == {"with a missing picture": 100}


def test_without_captions_plain_sentences_are_held_out(write):
    text = write("m.txt", "".join(f"s{n}\n" for n in range(100)))
    corpus, _ = load("grounded", monolingual=[{"language": x, "path": text} for x in ("en", "de")])
    assert [caption.image for caption in corpus.dev_captions["en"]] == [None] * 4
    assert len(corpus.monolingual["en"]) == 96


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("cats/1.jpg", "cats/1.jpg"),
        ("C:\\photos\\cats\\2.jpg", "cats/2.jpg"),
        ("2", "cats/2.jpg"),
        ("tür.jpg", "Tu\u0308r.PNG"),
        ("1.jpg", None),
        ("dogs/2.jpg", None),
        ("", None),
    ],
)
def test_a_picture_is_found_only_where_one_fits(written, found):
    index = PictureIndex(["cats/1.jpg", "dogs/1.jpg", "cats/2.jpg", "Tu\u0308r.PNG"])
    assert index.find(written) == found


def test_long_sentences_are_dropped_but_never_from_the_test_set(bitext):
    rows = [("a b c", "x"), ("a b c d", "y"), ("b", "字" * 31)]
    corpus, inspection = load(
        "supervised", parallel=bitext("p.tsv", rows), test=bitext("t.tsv", rows[1:]), max_words=3
    )
    assert inspection.sources[0].dropped == {"too long": 2}
    assert corpus.test.pairs(("en", "de")) == rows[1:]


def test_a_method_without_its_data_is_refused(pictured, bitext, write):
    parallel = bitext("p.tsv", numbered(9))
    strangers = [{"language": "en", "path": write("s.tsv", "other.jpg\tA cat.\n")}]
    for method, target, data, message in [
        ("supervised", "fr", {"parallel": parallel}, r"\[en, fr\].*en-fr pairs.*de, en"),
        ("supervised", "de", {"parallel": parallel, "test": parallel}, "none to train on"),
        ("supervised", "de", {"parallel": bitext("e.tsv", "\n")}, r"e\.tsv: no usable text"),
        ("triangle", "fr", {"parallel": parallel}, "fr sentences in `data.parallel`"),
        ("grounded", "fr", pictured, "fr sentences"),
        ("grounded", "de", pictured | {"captions": strangers}, "no caption names.*other.jpg"),
        ("image_pivot", "de", pictured | {"images": None}, "needs pictures"),
        ("image_pivot", "fr", pictured, "fr captions"),
    ]:
        with pytest.raises(UserError, match=message):
            load(method, [("en", target)], **data)


def test_data_that_the_method_ignores_gets_a_note(pictured, bitext):
    _, inspection = load("image_pivot", parallel=bitext("p.tsv", numbered(9)), **pictured)
    assert (
        "note: method image_pivot does not train on `data.parallel`" in inspection.summary_lines()
    )


@pytest.mark.parametrize(("languages", "warnings"), [(("en", "de"), 0), (("de", "en"), 1)])
def test_swapped_columns_get_a_warning(bitext, languages, warnings):
    _, inspection = load("supervised", parallel=bitext("p.tsv", ENGLISH_GERMAN, languages))
    assert sum("swapped" in warning for warning in inspection.warnings) == warnings


def test_a_swap_in_unknown_languages_is_found_from_the_other_files(bitext):
    languages = ("qaa", "qab")
    rows = [(f"zq xv {n}", f"kk wq {n + 50}") for n in range(20)]
    _, inspection = load(
        "supervised",
        [languages],
        parallel=bitext("p.tsv", rows[:10], languages),
        test=bitext("t.tsv", [row[::-1] for row in rows[10:]], languages),
    )
    assert "swapped" in inspection.sources[1].warnings[0]


def test_read_pairs_follows_the_direction(write):
    assert read_pairs([write("a.csv", "en,de\nyes,ja\n")], ("de", "en")) == [("ja", "yes")]
    files = [write("a.de", "Tür\n".encode("cp1252")), write("a.en", "door\n")]
    assert read_pairs(files, ("de", "en"), "cp1252") == [("Tür", "door")]
    with pytest.raises(UserError, match="not an encoding"):
        read_pairs(files, ("de", "en"), "zip")


def test_check_prints_json_without_importing_tensorflow(write, pictured):
    config = write(
        "c.yaml",
        "method: grounded\ndirections: [[en, de]]\ndata:\n  images: f.npz\n"
        "  captions: [{language: en, path: en.tsv}, {language: de, path: de.tsv}]\n",
    )
    command = [sys.executable, "-X", "importtime", "-m", "tfpivot.check", config, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    first = json.loads(done.stdout)["sources"][0]
    assert (first["path"], first["kept"]) == (str(config.with_name("en.tsv")), 200)
    assert " tensorflow\n" not in done.stderr

    done = subprocess.run([*command, "--set", "data.max_words=1"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "200 too long" in done.stderr


def test_a_letter_from_another_alphabet_is_reported_only_beside_its_twin(bitext):
    def warnings(*words):
        rows = [(f"e{n}", word) for n, word in enumerate(words)]
        return load("supervised", parallel=bitext("p.tsv", rows))[1].warnings

    (warning,) = warnings("bɛ na", "tεla")
    assert "Greek ε (U+03B5)" in warning and "'tεla'" in warning and "Latin ɛ (U+025B)" in warning
    assert "Latin o (U+006F)" in warnings("вода", "дoм")[0]
    assert not warnings("bε na", "tεla", "Москва")


def test_check_refuses_the_features_that_training_would(pictured):
    np.savez(pictured["images"], names=["en0.jpg", "de0.jpg"], features=[[1.0], [np.nan]])
    with pytest.raises(UserError, match="NaN or infinity"):
        load("grounded", **pictured)


def test_a_dev_set_that_copies_all_the_pairs_yields_to_training(bitext):
    rows = [("A dog runs.", "Ein Hund rennt."), ("Two cats sleep.", "Zwei Katzen schlafen.")]
    dev = [("A dog runs", "Ein Hund rennt"), ("Two cats sleep!", "Zwei Katzen"), ("Hi.", "Hallo.")]
    corpus, _ = load("supervised", parallel=bitext("p.tsv", rows), dev=bitext("d.tsv", dev))
    assert corpus.parallel.pairs(("en", "de")) == rows
    assert corpus.dev.pairs(("en", "de")) == dev[2:]
