import json

import pytest

from tests.deploy.stand_in import TOO_MANY_TOKENS, publish_stand_in
from tfpivot import cli
from tfpivot.errors import UserError
from tfpivot.scoring import evaluation
from tfpivot.scoring.evaluation import evaluate
from tfpivot.scoring.metrics import score

DE_EN = ("de", "en")
SOURCES = [f"the dog number {n} runs across the grass" for n in range(20)]
REFERENCES = [source.upper() for source in SOURCES]


@pytest.fixture(scope="module")
def perfect(tmp_path_factory):
    root = tmp_path_factory.mktemp("perfect") / "export"
    publish_stand_in(root)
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
