import json
import shutil
from contextlib import nullcontext

import numpy as np
import pytest

from tests.deploy.stand_in import TOO_MANY_TOKENS, publish_stand_in
from tfpivot import cli
from tfpivot.config.file import load_config
from tfpivot.corpus.seen import SentenceSet
from tfpivot.deploy.translation import Translation
from tfpivot.errors import UserError
from tfpivot.run import evaluation, outcome
from tfpivot.run.evaluation import evaluate
from tfpivot.run.identity import Identity
from tfpivot.run.opening import open_run
from tfpivot.run.run_folder import RunFolder
from tfpivot.scoring.metrics import score
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.method import Insights
from tfpivot.training.position import Position

DE_EN = ("de", "en")
SOURCES = [f"the dog number {n} runs across the grass" for n in range(20)]
REFERENCES = [source.upper() for source in SOURCES]


@pytest.fixture(scope="module")
def perfect(tmp_path_factory):
    root = tmp_path_factory.mktemp("perfect") / "export"
    publish_stand_in(root, step=5)
    return root


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    root = tmp_path_factory.mktemp("wordy") / "export"
    publish_stand_in(root, suffix=" AND SO ON")
    return root


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "test.tsv"
    path.write_text("".join(f"{a}\t{b}\n" for a, b in zip(SOURCES, REFERENCES, strict=True)))
    return path


def run(capsys, model, *arguments):
    cli.main(["evaluate", str(model), "--from", "de", "--to", "en", *map(str, arguments)])
    return capsys.readouterr().out


def test_json_holds_the_scores_of_the_models_translations(capsys, monkeypatch, wordy, table):
    monkeypatch.setattr(evaluation, "SENTENCES_PER_UPDATE", 7)
    result = json.loads(run(capsys, wordy, table, "--json"))
    expected = score([f"{reference} AND SO ON" for reference in REFERENCES], REFERENCES, "en")
    assert {key: result[key] for key in expected} == expected
    assert result["refused"] == 0


def test_aligned_files_in_a_named_encoding(capsys, perfect, tmp_path):
    source, reference = tmp_path / "test.de", tmp_path / "test.en"
    source.write_text("a dog runs for £ 5\n", encoding="latin-1")
    reference.write_text("A DOG RUNS FOR £ 5\n", encoding="latin-1")
    printed = run(capsys, perfect, source, reference, "--encoding", "latin-1")
    assert "BLEU 100.00 ± 0.00 nrefs:1|case:mixed" in " ".join(printed.split())


def test_two_models_are_compared(capsys, perfect, wordy, table):
    result = evaluate(perfect, DE_EN, [table], compare=wordy)
    assert result["bleu"] > result["comparison"]["bleu"]
    assert result["comparison"]["p_values"]["bleu"] < 0.01
    assert evaluation.describe(result).count(", significant") == 3
    assert run(capsys, perfect, table, "--compare", perfect).count("could be chance") == 3


def test_a_refused_sentence_counts_against_the_model(perfect, table):
    table.write_text(table.read_text() + f"{TOO_MANY_TOKENS}\tA LONG ONE\n")
    result = evaluate(perfect, DE_EN, [table])
    assert (result["sentences"], result["refused"]) == (21, 1)
    assert result["bleu"] < 99
    assert "1 refused" in evaluation.describe(result)


def test_files_are_read_before_the_model_is_opened(tmp_path):
    (tmp_path / "test.de").write_text("eins\nzwei\n")
    (tmp_path / "test.en").write_text("one\n")
    with pytest.raises(UserError, match="test.de"):
        evaluate(tmp_path / "no-model", DE_EN, [tmp_path / "test.de", tmp_path / "test.en"])


def test_an_unknown_direction_names_the_model_and_its_directions(perfect, table):
    with pytest.raises(UserError, match="export: .*--from de --to en"):
        evaluate(perfect, ("de", "fr"), [table])


class Echo:
    """Answers in capitals, and from its memory for the `remembered` texts."""

    directions = [DE_EN, DE_EN[::-1]]

    def __init__(self, remembered=()):
        self.remembered = remembered

    def translate(self, texts, direction):
        return [
            Translation(text.upper(), 0.0, flags=("memory",) if text in self.remembered else ())
            for text in texts
        ]


def in_a_run(export, folder, pairs, step=5):
    """A run that has trained on the pairs, around a copy of the export."""
    run, seen = RunFolder(folder), SentenceSet()
    shutil.copytree(export, run.exports)
    Identity({}, {}).write(run.identity)
    seen.add(DE_EN, pairs)
    seen.save(run.seen)
    Checkpoint(Position(step=step), {"weights": {"w": np.ones(2)}}).write(run.checkpoint)
    return folder


@pytest.fixture
def echoing(monkeypatch):
    """Each model's stand-in, by name. Loading a SavedModel is not what these tests are about."""
    models = {}
    monkeypatch.setattr(
        evaluation, "open_translator", lambda name: nullcontext(models.get(name, Echo()))
    )
    return models


@pytest.mark.parametrize("part", ["", "export", "export/1", "../link"])
def test_what_a_run_has_seen_is_left_out_and_counted(echoing, perfect, table, tmp_path, part):
    copies = [(f"“{SOURCES[0].title()}!”", "other"), ("anders", REFERENCES[1])]
    folder = in_a_run(perfect, tmp_path / "run", copies)
    (tmp_path / "link").symlink_to(folder / "export" / "1")
    result = evaluate(folder / part, DE_EN, [table])
    assert (result["sentences"], result["seen"], result["warnings"]) == (18, 2, [])
    assert "18 sentences, 2 more left out as seen in training" in evaluation.describe(result)


def test_a_set_that_was_all_seen_gets_no_score(echoing, perfect, table, tmp_path):
    folder = in_a_run(perfect, tmp_path / "run", list(zip(SOURCES, REFERENCES, strict=True)))
    with pytest.raises(UserError, match="none of the 20 pairs can be scored: 20 were seen"):
        evaluate(folder, DE_EN, [table])


def test_it_says_when_what_was_seen_cannot_be_known(echoing, perfect, table, tmp_path):
    for model in (perfect, "grpc://127.0.0.1:8500/tfpivot"):
        assert "not known which sentences" in evaluation.describe(evaluate(model, DE_EN, [table]))
    retrained = in_a_run(perfect, tmp_path / "run", [], step=9)
    assert "does not have the weights" in evaluate(retrained, DE_EN, [table])["warnings"][0]


def test_both_models_lose_what_either_has_seen_or_remembers(echoing, perfect, table, tmp_path):
    server = "grpc://127.0.0.1:8500/tfpivot"
    folder = in_a_run(perfect, tmp_path / "run", [(SOURCES[0], REFERENCES[0])])
    echoing |= {server: Echo(SOURCES[1:3]), folder: Echo(SOURCES[2:4])}
    result = evaluate(server, DE_EN, [table], compare=folder)
    for one in (result, result["comparison"]):
        assert (one["sentences"], one["seen"], one["from_memory"]) == (16, 1, 3)


def test_a_runs_own_scores_leave_the_memory_out(first, tmp_path, monkeypatch):
    opened = open_run(load_config(first / "config.yaml"), RunFolder(first))
    opened.run = RunFolder(tmp_path)
    opened.identity.unrecorded = ["runs/earlier"]
    test, dev = (
        [source for source, _ in bitexts.pairs(("xx", "en"))]
        for bitexts in (opened.corpus.test, opened.corpus.dev)
    )
    remembered = {test[0], *dev}
    monkeypatch.setattr(outcome, "open_translator", lambda _: nullcontext(Echo(remembered)))
    metrics = outcome.write_outcome(opened, tmp_path / "1", Position(), Insights(), None)
    scores = metrics["test"]["xx_to_en"]
    assert 0 < scores["from_memory"] == len(test) - scores["sentences"]
    assert scores["verdict"]["tone"] == "bad"
    assert "xx_to_en" not in metrics["dev"]
    assert "runs/earlier" in metrics["warnings"][0]
    assert "runs/earlier" in opened.run.report.read_text("utf-8")
