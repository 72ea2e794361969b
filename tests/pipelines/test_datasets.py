import functools
import gzip
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import yaml

from pipelines.datasets import iapr, iwslt, multi30k, multiun, tatoeba
from pipelines.datasets.__main__ import main
from tfpivot.config.data import DataConfig
from tfpivot.errors import UserError


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def rows(entry):
    return [line.split("\t") for line in Path(entry["path"]).read_text("utf-8").split("\n")[:-1]]


def numbers(entry):
    """Every test sentence ends in the number of its picture or of its meaning."""
    return [int(row[-1].split()[-1]) for row in rows(entry)]


def sizes(entries):
    return [len(rows(entry)) for entry in entries]


def assert_disjoint(*entries):
    everything = [number for entry in entries for number in numbers(entry)]
    assert len(set(everything)) == len(everything)


def assert_aligned(data):
    DataConfig.model_validate(data)
    for entry in data["parallel"] + data.get("dev", []) + data["test"]:
        for left, right in rows(entry):
            assert [left.split()[0].lower(), right.split()[0].lower()] == entry["languages"]
            assert left.split()[-1] == right.split()[-1]


def assert_held_out(data):
    def sentences(*keys):
        return {s for key in keys for entry in data[key] for row in rows(entry) for s in row}

    assert not sentences("dev", "test") & sentences("parallel", "monolingual")
    assert not sentences("dev") & sentences("test")


@pytest.fixture
def source(tmp_path):
    splits = {"train": range(40), "val": range(40, 50), "test_2016_flickr": range(50, 55)}
    task = tmp_path / "multi30k/data/task1"
    for split, span in splits.items():
        write(task / f"image_splits/{split}.txt", (f"{n}.jpg" for n in span))
        for language in multi30k.LANGUAGES:
            text = (f"{language.title()} Größe\tä, {n}" for n in span)
            write(task / f"raw/{split}.{language}.gz", text)
    return tmp_path / "multi30k"


@pytest.fixture
def images(tmp_path):
    names = [f"{n}.jpg" for n in range(0, 55, 2)]
    np.savez(tmp_path / "even.npz", names=names, features=np.ones((len(names), 2)))
    return tmp_path / "even.npz"


def test_caption_halves_are_disjoint_seeded_and_rightly_named(source, images, tmp_path):
    data = multi30k.captions(source, tmp_path / "a", ["en", "de"], images)
    DataConfig.model_validate(data)
    entries = data["captions"] + data["dev_captions"]
    assert sizes(entries + data["test"]) == [20, 20, 5, 5, 5]
    assert_disjoint(*entries, *data["test"])
    for entry in entries:
        for (name, text), n in zip(rows(entry), numbers(entry), strict=True):
            assert (name, text) == (f"{n}.jpg", f"{entry['language'].title()} Größe ä, {n}")
    reseeded = multi30k.captions(source, tmp_path / "b", ["de", "en"], images, seed=2)
    assert set(numbers(reseeded["captions"][0])) != set(numbers(data["captions"][0]))


def test_preparing_again_in_either_language_order_touches_nothing(source, tmp_path):
    data = multi30k.captions(source, tmp_path / "a", ["en", "de"], None)
    written = {path: path.stat().st_ino for path in (tmp_path / "a").iterdir()}
    assert multi30k.captions(source, tmp_path / "a", ["de", "en"], None) == data
    assert {path: path.stat().st_ino for path in (tmp_path / "a").iterdir()} == written


def test_pictures_are_shuffled_only_among_the_captions_that_have_one(source, images, tmp_path):
    plain = multi30k.captions(source, tmp_path / "a", ["de", "en"], images)
    mixed = multi30k.captions(source, tmp_path / "b", ["de", "en"], images, shuffle_pictures=True)
    for before, after in zip(plain["captions"], mixed["captions"], strict=True):
        assert numbers(before) == numbers(after) and rows(before) != rows(after)
        assert sorted(row[0] for row in rows(before)) == sorted(row[0] for row in rows(after))
        for (name, _), n in zip(rows(after), numbers(after), strict=True):
            assert n % 2 == 0 or name == f"{n}.jpg"


def test_the_other_alphabet_is_one_to_one_and_keeps_case(source, tmp_path):
    data = multi30k.captions(source, tmp_path, ["de", "en"], None, other_alphabet="de")
    # d e g r ß ä ö, in code point order, become а б в г д е ж.
    assert rows(data["test"][0])[0] == ["Аб Вгждб е, 50", "En Größe ä, 50"]
    assert all(text.startswith("Аб Вгждб") for _, text in rows(data["captions"][0]))


def test_true_pairs_and_a_parallel_dev_set(source, tmp_path):
    data = multi30k.captions(source, tmp_path, ["de", "en"], None, true_pairs=7, parallel_dev=True)
    assert_aligned(data)
    assert sizes(data["parallel"] + data["dev"]) == [7, 10] and "dev_captions" not in data
    assert max(numbers(data["parallel"][0])) < 40


def test_parallel_samples_are_nested(source, tmp_path):
    few = multi30k.parallel(source, tmp_path / "a", ["fr", "en"], 8)
    everything = multi30k.parallel(source, tmp_path / "b", ["en", "fr"], None)
    assert_aligned(everything)
    assert sizes(everything["parallel"]) == [40]
    assert rows(few["parallel"][0]) == rows(everything["parallel"][0])[:8]


def test_the_czech_triangle_is_disjoint(source, tmp_path, monkeypatch):
    monkeypatch.setattr(multi30k, "TRIANGLE_SIZES", (20, 5, 5, 10))
    full = multi30k.czech_triangle(source, tmp_path / "a")
    assert_aligned(full)
    assert sizes(full["parallel"] + full["monolingual"]) == [20, 5, 5, 10]
    assert_disjoint(*full["parallel"], *full["monolingual"])
    less = multi30k.czech_triangle(source, tmp_path, monolingual_share=0.3, withhold_fr_cs=True)
    assert rows(less["monolingual"][0]) == rows(full["monolingual"][0])[:3]
    assert [e["languages"] for e in less["parallel"] + less["dev"]].count(["fr", "cs"]) == 0
    assert [entry["languages"] for entry in less["test"]] == [["en", "cs"], ["fr", "cs"]]
    assert "monolingual" not in multi30k.czech_triangle(source, tmp_path, monolingual_share=0)


def test_the_real_multi30k_has_the_published_sizes(shared_data, tmp_path):
    data = multi30k.captions(shared_data / "multi30k", tmp_path, ["de", "en"], None)
    entries = data["captions"] + data["dev_captions"] + data["test"]
    assert sizes(entries) == [14_500, 14_500, 507, 507, 1_000]
    assert {len(row) for entry in entries for row in rows(entry)} == {2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": ["en", "en"]}, "two different languages"),
        ({"languages": ["en", "he"]}, "two different languages"),
        ({"shuffle_pictures": True}, "no pictures to shuffle"),
        ({"other_alphabet": "fr"}, "de or en"),
        ({"true_pairs": 41}, "41 from 40"),
    ],
)
def test_impossible_requests_are_refused(source, tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        multi30k.captions(source, tmp_path, **{"languages": ["de", "en"], "images": None} | options)


def test_files_of_unequal_length_are_refused(source, tmp_path):
    write(source / "data/task1/raw/val.de.gz", ["Eins"])
    with pytest.raises(UserError, match="has 1 lines but .* has 10"):
        multi30k.parallel(source, tmp_path, ["de", "en"], None)


def test_a_broken_download_is_finished_by_the_next_run(source, tmp_path, monkeypatch):
    requests = []

    class CutsTheThirdReplyShort(SimpleHTTPRequestHandler):
        def copyfile(self, file, reply):
            requests.append(self.path)
            reply.write(file.read(10 if len(requests) == 3 else -1))

    handler = functools.partial(CutsTheThirdReplyShort, directory=source)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(multi30k, "HOME", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            with pytest.raises(UserError, match="Cannot download .*train.en.gz"):
                multi30k.parallel(None, tmp_path / "a", ["de", "en"], None)
            fetched = multi30k.parallel(None, tmp_path / "a", ["de", "en"], None)
        finally:
            server.shutdown()
    assert len(requests) == 10 and len(set(requests)) == 9
    local = multi30k.parallel(source, tmp_path / "b", ["de", "en"], None)
    assert rows(fetched["parallel"][0]) == rows(local["parallel"][0])


def test_iapr_splits_the_pictures_described_in_both_languages(tmp_path, monkeypatch):
    for name, size in {"TRAIN_SIZE": 18, "VAL_SIZE": 4, "TEST_SIZE": 3}.items():
        monkeypatch.setattr(iapr, name, size)
    for n in range(24):
        for code, text in {"eng": f"en street {n}", "ger": f"de Straße {n}" if n else ""}.items():
            path = tmp_path / f"annotations_complete_{code}/00/{n}.{code}"
            path.parent.mkdir(parents=True, exist_ok=True)
            fields = f"<DESCRIPTION>{text}</DESCRIPTION>\n<IMAGE>images/00/{n}.jpg</IMAGE>"
            path.write_text(f"<DOC>\n{fields}\n</DOC>", "latin-1")
        write(tmp_path / f"images/00/{n}.jpg", [])
    data = iapr.captions(tmp_path, tmp_path / "a", ["en", "de"], tmp_path / "images")
    entries = data["captions"] + data["dev_captions"] + data["test"]
    assert sizes(entries) == [8, 8, 2, 2, 3]
    assert_disjoint(*entries)
    german = data["captions"][0]
    assert rows(german) == [[f"00/{n}.jpg", f"de Straße {n}"] for n in numbers(german)]
    supervised = iapr.parallel(tmp_path, tmp_path / "b", ["de", "en"], 5)
    assert_aligned(supervised)
    assert rows(supervised["test"][0]) == rows(data["test"][0])


def test_tatoeba_is_cut_from_the_export_and_read_back_from_splits(tmp_path, monkeypatch):
    monkeypatch.setattr(tatoeba, "HELD_OUT", {"dev": 2, "test": 3})
    codes = {"eng": "en", "fra": "fr", "heb": "he", "deu": "de"}
    sentences = (f'{c}{n}\t{c}\t{code} "word {n}' for c, code in codes.items() for n in range(40))
    write(tmp_path / "sentences.csv", sentences)
    links = (f"{a}{n}\t{b}{n}" for a in codes for b in codes if a != b for n in range(30))
    write(tmp_path / "links.csv", links)
    data = tatoeba.triangle(tmp_path, tmp_path / "a", "he")
    assert_aligned(data)
    assert_held_out(data)
    assert sizes(data["parallel"] + data["dev"] + data["test"]) == [20, 20, 20, 2, 2, 3, 3]
    assert sorted(numbers(data["monolingual"][0])) == list(range(30, 40))

    splits = tmp_path / "a/he-splits"
    half = tatoeba.triangle(splits, splits, "he", monolingual_share=0.5)
    assert half["parallel"] == data["parallel"] and sizes(half["monolingual"]) == [5]
    assert len((splits / "he.mono.txt").read_text().splitlines()) == 10
    assert tatoeba.parallel(splits, tmp_path, "he")["test"] == data["test"][:1]
    with pytest.raises(UserError, match="en-kab.train.tsv: no such file"):
        tatoeba.triangle(splits, tmp_path, "kab")


def write_corpora(folder, prefix, pairs, first_lines=()):
    """Sentence n has n tokens, so only those from 5 to 50 may be kept."""
    for pair in pairs:
        for language in pair.split("-"):
            text = (f"{language} {'w ' * (n - 2)}{n}" for n in range(2, 60))
            write(folder / pair / f"{prefix}.{pair}.{language}", [*first_lines, *text])


def test_multiun_samples_share_no_rare_sentence(tmp_path):
    write_corpora(tmp_path, "MultiUN", ["en-fr", "ar-en", "ar-fr"])
    data = multiun.triangle(tmp_path, tmp_path / "a", "ar", small_size=10, held_out=2)
    assert_aligned(data)
    assert_held_out(data)
    arabic = data["parallel"][1:] + data["dev"] + data["test"] + data["monolingual"]
    assert sizes(arabic) == [10, 10, 2, 2, 2, 2, 18]
    assert sorted(n for entry in arabic for n in numbers(entry)) == list(range(5, 51))
    with pytest.raises(UserError, match="Hold fewer out"):
        multiun.triangle(tmp_path, tmp_path / "a", "ar")
    write(tmp_path / "en-fr/MultiUN.en-fr.fr", ["un"])
    with pytest.raises(UserError, match="has 58 lines but .* has 1"):
        multiun.triangle(tmp_path, tmp_path / "a", "ar")


def test_iwslt_holds_sentences_out_of_all_its_overlapping_corpora(tmp_path):
    talk = ["<url>http://example.org/a/talk</url>", "<title>The title of a fine talk</title>"]
    write_corpora(tmp_path, "train.tags", ["en-fr", "he-en", "fr-he"], talk)
    more = tmp_path / "more.he"
    write(more, (f"he {'w ' * (n - 2)}{n}" for n in range(2, 60)))
    data = iwslt.triangle(tmp_path, tmp_path / "a", "he", monolingual=more, held_out=3)
    assert_aligned(data)
    assert_held_out(data)
    assert sizes(data["parallel"] + data["monolingual"]) == [46 - 12] * 4
    assert sizes(data["dev"] + data["test"]) == [3] * 4


def test_the_command_writes_a_config_and_keeps_an_edited_one(source, images, tmp_path, capsys):
    command = ["multi30k", f"--source={source}", f"--out={tmp_path}", f"--images={images}"]
    main(command)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert "method" not in config and config["directions"] == [["de", "en"], ["en", "de"]]
    assert config["data"] == multi30k.captions(source, tmp_path, ["de", "en"], images)
    (tmp_path / "config.yaml").write_text("edited")
    main(command)
    assert (tmp_path / "config.yaml").read_text() == "edited"
    assert yaml.safe_load(Path(capsys.readouterr().out.splitlines()[-1]).read_text()) == config


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["iapr"], "required: --source"),
        (["iapr", "--source=."], "no .ger files"),
        (["multi30k", "--source=.", "--method=image_pivot"], "needs pictures"),
        (["iwslt", "--source=.", "--language=en"], "cannot be the rare language"),
    ],
)
def test_the_command_explains_a_mistake(tmp_path, capsys, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main([*command, "--out=out"])
    assert message in capsys.readouterr().err
