import os
import sys

import pytest

from tfpivot import api, cli
from tfpivot.deploy import drafts
from tfpivot.errors import UserError

PO = 'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "ein Boot"\nmsgstr ""\n'


@pytest.fixture
def translate(stand_in_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "show_progress", lambda: None)
    (tmp_path / "a.po").write_text(PO)
    return lambda *arguments: cli.main(["translate", str(stand_in_run), *arguments])


def test_the_file_chooses_the_direction_and_an_earlier_draft_is_kept(translate, tmp_path, caplog):
    caplog.set_level("INFO", "tfpivot")
    (tmp_path / "b.po").write_text("corrections")
    translate("--out", "b.po", "a.po")
    assert 'msgstr "EIN BOOT"' in (tmp_path / "b.po").read_text()
    assert (tmp_path / "b.po.1.bak").read_text() == "corrections"
    assert (tmp_path / "a.po").read_text() == PO
    assert "Segments drafted: 1 (from memory: 0; flagged: 0)" in caplog.text


def test_a_refused_segment_is_left_and_listed(translate, tmp_path, capsys):
    long = "a" * 20_001
    (tmp_path / "a.txt").write_text(f"Ein Boot.\n\n{long}\n")
    with pytest.raises(SystemExit, match="2"):
        translate("a.txt", "--out", "b.txt", "--from", "de", "--flags")
    assert (tmp_path / "b.txt").read_text() == f"EIN BOOT.\n\n{long}\n"
    assert capsys.readouterr().out == f"refused\t{long}\n"


def test_a_server_drafts_too(built_in_server, tmp_path):
    (tmp_path / "a.po").write_text(PO)
    draft = api.translate_document(built_in_server.url, tmp_path / "a.po", tmp_path / "new/b.po")
    assert b"EIN BOOT" in draft.content == (tmp_path / "new/b.po").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.po", "with --out"),
        ("--out b.po", "need a document"),
        ("a.po --out a.po", "the document itself"),
        ("a.po --out soft.po", "the document itself"),
        ("a.po --out hard.po", "the document itself"),
        ("a.po --out .", "not an ordinary file"),
        ("a.po --out a.po/b.po", "nothing can be written"),
        ("a.po --out b.docx", "End it in .po"),
        ("none.po --out b.po", "no such file"),
        ("a.po --out b.po --scores", "not for a FILE"),
        ("a.po --out b.po --column a", "only a table"),
        ("a.po --out b.po --to de", "into en, not from en into de"),
    ],
)
def test_mistakes_are_answered_before_the_model_loads(
    translate, tmp_path, monkeypatch, capsys, arguments, cause
):
    monkeypatch.delattr(drafts, "open_translator")
    (tmp_path / "soft.po").symlink_to("a.po")
    (tmp_path / "hard.po").hardlink_to("a.po")
    with pytest.raises(SystemExit, match="2"):
        translate(*arguments.split())
    assert cause in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.po", "hard.po", "soft.po"]


def test_an_interrupted_draft_leaves_nothing(stand_in_run, tmp_path):
    def interrupt(done, total):
        raise UserError("stop")

    (tmp_path / "a.po").write_text(PO)
    with pytest.raises(UserError, match="stop"):
        api.translate_document(
            stand_in_run, tmp_path / "a.po", tmp_path / "b.po", progress=interrupt
        )
    assert [path.name for path in tmp_path.iterdir()] == ["a.po"]


def pipe_in(monkeypatch, text):
    reading, writing = os.pipe()
    os.write(writing, text.encode())
    os.close(writing)
    monkeypatch.setattr(sys, "stdin", pipe := os.fdopen(reading))
    return pipe


@pytest.mark.parametrize(
    "text",
    [
        PO,
        '\ufeff<?xml version="1.0"?>\n<xliff version="1.2">',
        "1\r\n00:00:01,000 --> 00:00:02,000\r\nLos",
        "WEBVTT\n\n",
    ],
)
def test_a_piped_document_is_refused_with_the_cure(translate, monkeypatch, capsys, text):
    with pipe_in(monkeypatch, text), pytest.raises(SystemExit, match="2"):
        translate("--from", "de")
    output, errors = capsys.readouterr()
    assert not output
    assert "translate MODEL FILE --out DRAFT" in errors
