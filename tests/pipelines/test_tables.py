"""The table commands, with a stand-in for `tfpivot train` that notes each run's config."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from pipelines import caption_tables, low_resource_table, runs, triangle_tables
from pipelines.datasets.writing import write_rows
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import signature_name

SCORES = {"bleu": 12.0, "bleu_lc_tok": 13.0, "chrf": 34.0}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs a table command, and gives the configs of the runs that it trained."""
    trained = {}

    def train(words, **_):
        path, _, out, *settings = words[3:]
        config, out = load_config(Path(path), settings[1::2]), Path(out)
        trained[out.name] = config
        out.mkdir()
        (out / "config.yaml").write_text(yaml.safe_dump(config.model_dump(mode="json")))
        test = {signature_name(direction): SCORES for direction in config.directions}
        (out / "metrics.json").write_text(json.dumps({"steps": 1234, "minutes": 7, "test": test}))
        return SimpleNamespace(returncode=0)

    def run(module, *arguments):
        trained.clear()
        monkeypatch.setattr(sys, "argv", ["table", f"--out={tmp_path / 'out'}", *arguments])
        module.main()
        return trained

    monkeypatch.setattr(runs, "subprocess", SimpleNamespace(run=train))
    return run


def test_the_papers_rows_train_equally_long_from_one_start(command, tmp_path, monkeypatch, capsys):
    data = {"parallel": [{"languages": ["en", "cs"], "path": "en-cs.tsv"}]}
    monkeypatch.setattr(triangle_tables.Tables, "data", lambda self, **cut: data)
    monkeypatch.setattr(triangle_tables.Tables, "print_withheld", lambda self: None)
    trained = command(triangle_tables, "--minutes=7")

    assert "| ta-nmt-gi |" + " 13.0 / 34.0 |" * 4 + " 13.0 | 1,234 | 7 |" in capsys.readouterr().out
    start = trained.pop("start")
    assert {config.training.max_minutes for config in trained.values()} == {7}
    assert trained["recipe"].method is None
    rows = [config for name, config in trained.items() if not name.startswith("recipe")]
    assert {config.triangle.recipe for config in rows} == set(triangle_tables.PAPER.values())
    for config in rows:
        assert config.training == rows[0].training and config.network == start.network
        assert config.training.init_from == tmp_path / "out/start"
        assert config.triangle.pretrain_share == config.triangle.teacher_share == 0


def test_the_benchmarks_set_only_directions_and_data_and_resume(
    command, tmp_path, monkeypatch, capsys
):
    for split in ("train", "dev", "test"):
        for pair in ("en-chr", "es-hch", "fr-bam"):
            write_rows(tmp_path / pair / f"{split}.tsv", [("a", "b")])
        for pair in ("en-fr", "en-kab", "fr-kab"):
            write_rows(tmp_path / f"{pair}.{split}.tsv", [(f"{split} " * 5, f"{split} " * 4)])
    monkeypatch.setattr(low_resource_table.api, "evaluate", lambda *_: SCORES | {"chrf": 30.0})
    arguments = (low_resource_table, f"--source={tmp_path}", f"--tatoeba={tmp_path}")
    assert list(command(*arguments, "--only", "chr")) == ["chr"]
    trained = command(*arguments)

    assert {
        name: ["-".join(s.languages) for s in c.data.parallel] for name, c in trained.items()
    } == {
        "chr-with-en-fr": ["en-chr", "en-fr"],
        "hch": ["es-hch"],
        "bam": ["fr-bam"],
        "bam-with-en-fr": ["fr-bam", "en-fr"],
        "kab": ["en-fr", "en-kab", "fr-kab"],
        "kab-without-french": ["en-kab"],
    }
    for config in trained.values():
        assert {key.split(".")[0] for key in config.given} == {"directions", "data"}
    printed = capsys.readouterr().out
    assert "| chr | chr→en | 12.0 / 34.0 | 15.8 BLEU" in printed
    assert "| kab | the 1 with no near copy | 12.0 / 30.0 | 12.0 / 30.0 | 30.0 |" in printed


def test_the_control_has_no_pictures_and_equal_steps(command, tmp_path, monkeypatch):
    for name in ("de", "en", "test"):
        rows = [(f"{name}{n // 2}.jpg", f"caption {n}") for n in range(20)]
        write_rows(tmp_path / f"de-en/{name}.tsv", rows)
    monkeypatch.setattr(caption_tables.Tables, "invented_colours", lambda *_: "")
    options = "--languages de --photos 3 5 --images=features.npz --set training.max_minutes=9"
    trained = command(caption_tables, f"--source={tmp_path}", *options.split())

    pictured, control = trained["de"], trained["de-no-pictures"]
    assert pictured.data.images and not pictured.data.dev and not pictured.data.parallel
    assert control.data == pictured.data.model_copy(update={"images": None})
    assert (control.training.max_steps, control.training.max_minutes) == (1234, None)
    assert {"network.width", "vocabulary.size", "training.batch_tokens"} <= control.given
    for side in (0, 1):
        few, more = (
            set(trained[f"de-{n}-photos"].data.captions[side].path.read_text().splitlines())
            for n in (3, 5)
        )
        assert few < more and (len(few), len(more)) == (6, 10)
    assert trained["image-pivot-en-de"].method == "image_pivot"


def test_a_colour_is_invented_only_if_the_reference_lacks_it():
    pairs = [
        ("A boy in a Blue shirt.", "A boy in a striped shirt."),
        ("A gray dog.", "A grey and white dog."),
        ("A tired man stands.", "A man."),
        ("A red and green ball.", "A red ball."),
    ]
    assert caption_tables.share_with_invented_colour(*zip(*pairs, strict=True)) == 0.5
