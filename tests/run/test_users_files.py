"""What is in `--out` before a run has its first checkpoint."""

import pytest

from tests.toys import fit, toy_config
from tfpivot.errors import UserError
from tfpivot.run import runner
from tfpivot.run.identity import Identity


class Reached(Exception):
    """An attempt has got past the guard, and written its vocabulary."""


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    def fail(*_):
        raise Reached

    def attempt(**sections):
        fit(toy_config("supervised", tmp_path / "data", **sections), tmp_path)

    monkeypatch.setattr(runner, "RecordStore", fail)
    return attempt


@pytest.mark.parametrize("name", ["config.yaml", "lexicon.tsv", "vocabulary.json", "report.html"])
@pytest.mark.parametrize("failed_before", [False, True])
def test_a_users_own_file_is_never_overwritten(tmp_path, attempt, name, failed_before):
    if failed_before:
        with pytest.raises(Reached):
            attempt()
    (tmp_path / name).write_text("# mine")
    with pytest.raises(UserError, match=f"{name} .* would be overwritten"):
        attempt(seed=2)
    assert (tmp_path / name).read_text() == "# mine"


@pytest.mark.parametrize("killed", [False, True])
def test_what_a_failed_attempt_left_is_no_obstacle(tmp_path, attempt, monkeypatch, killed):
    states, write = [], Identity.write

    def recording(identity, path):
        write(identity, path)
        states.append(path.read_bytes())

    monkeypatch.setattr(Identity, "write", recording)
    with pytest.raises(Reached):
        attempt()
    if killed:
        (tmp_path / "run.json").write_bytes(states[0])
    before = (tmp_path / "vocabulary.json").read_bytes()
    with pytest.raises(Reached):
        attempt(vocabulary={"size": 330})
    assert (tmp_path / "vocabulary.json").read_bytes() != before


def test_a_lexicon_that_the_config_reads_is_not_deleted(run, tmp_path):
    (run / "checkpoint.npz").unlink()
    (run / "lexicon.tsv").write_text("moro\tdog\n")
    data = {"dictionary": [{"languages": ["xx", "en"], "path": run / "lexicon.tsv"}]}
    with pytest.raises(UserError, match="lexicon.tsv .* would be overwritten"):
        fit(toy_config("supervised", tmp_path, data=data), run)
