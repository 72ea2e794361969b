from argparse import Namespace

from pipelines import triangle_tables
from tfpivot.config import Config

DATA = {"parallel": [{"languages": ["en", "cs"], "path": "en-cs.tsv"}]}


def test_each_row_is_a_valid_run_and_the_papers_rows_share_their_start(
    tmp_path, monkeypatch, capsys
):
    arguments = Namespace(out=tmp_path, only=[], overrides=[], minutes=7)
    tables, runs = triangle_tables.Tables(arguments), {}

    def note(name, config):
        config = Config.model_validate(config())
        assert runs.setdefault(name, config) == config

    monkeypatch.setattr(tables, "czech_data", lambda **cut: DATA)
    monkeypatch.setattr(tables.runs, "metrics", note)
    tables.print_czech()

    assert "| ta-nmt, E-step as_written |" in capsys.readouterr().out
    assert {config.training.max_minutes for config in runs.values()} == {7}
    first = runs.pop("rnnsearch")
    for name, config in runs.items():
        if not name.startswith("default"):
            assert config.training.init_from == tmp_path / "rnnsearch"
            assert config.network == first.network
