import json
import random
import re
import sys

import numpy as np
import pytest

from tfpivot import runtime

runtime.start_tensorflow()
ctranslate2 = pytest.importorskip("ctranslate2")

import tensorflow as tf  # noqa: E402

from tests.decoding.stand_ins import UNRULED  # noqa: E402
from tfpivot.config import Config  # noqa: E402
from tfpivot.data.capitals import MARK  # noqa: E402
from tfpivot.data.tokens import END  # noqa: E402
from tfpivot.data.vocabulary import Vocabularies  # noqa: E402
from tfpivot.decoding.output_layer import OutputLayer  # noqa: E402
from tfpivot.decoding.searcher import Searcher, Task  # noqa: E402
from tfpivot.errors import UserError  # noqa: E402
from tfpivot.networks.translators import build_networks, named_weights  # noqa: E402
from tfpivot.run import ctranslate2_model  # noqa: E402
from tfpivot.run.ctranslate2_model import export_ctranslate2  # noqa: E402
from tfpivot.run.run_folder import RunFolder  # noqa: E402
from tfpivot.training.checkpoint import Checkpoint, snapshot  # noqa: E402
from tfpivot.training.position import Position  # noqa: E402

TINY = {"width": 16, "hidden": 24, "heads": 2, "encoder_layers": 2, "decoder_layers": 2}
WORDS = ["ein", "Hund", "läuft", "a", "dog", "runs", "über", "the", "Gras", "שלום", "7"]
TEXTS = [" ".join(random.Random(n).choices(WORDS, k=1 + n % 5)) for n in range(24)]
TEXTS.append(
    " ".join(random.Random(0).choices(WORDS, k=70))
)  # beyond the reach of relative positions


def make_config(**sections):
    data = {"parallel": [{"languages": ["de", "en"], "path": "unread.tsv"}]}
    directions = [["de", "en"], ["en", "de"]]
    return Config(method="supervised", directions=directions, data=data, **sections)


def random_run(path, shared):
    network = TINY | {"shared": shared, "relative_positions": shared, "squared_relu": shared}
    config = make_config(network=network, vocabulary={"fold_capitals": shared})
    folder = RunFolder(path)
    vocabularies = Vocabularies.learn({"de": TEXTS, "en": TEXTS}, config.vocabulary, joint=True)
    networks = build_networks(config.network, vocabularies, config.directions)
    weights, rng = named_weights(list(networks.values())), np.random.default_rng(0)
    for name, weight in weights.items():
        # Gains of either sign keep a tied table from repeating one token for ever.
        values = rng.normal(0, 1 if name.endswith("gain") else 0.4, weight.shape)
        if name.endswith("vectors"):
            # Long vectors often win, so that sentences end and each ban has work to do.
            values[: vocabularies.tags[-1] + 1] *= 3
        weight.assign(values)
    folder.vocabulary.write_text(vocabularies.to_json(), "utf-8")
    Checkpoint(Position(), {"weights": snapshot(weights)}).write(folder.checkpoint)
    return folder, config, networks, vocabularies


@pytest.fixture(scope="module")
def shared_run(tmp_path_factory):
    return random_run(tmp_path_factory.mktemp("run"), shared=True)


def test_greedy_output_and_token_scores_match_ours(shared_run, tmp_path):
    ended_early = [compare(*run) for run in (shared_run, random_run(tmp_path, shared=False))]
    assert any(ended_early)


def compare(folder, config, networks, vocabularies):
    """Returns how many translations ended before the length limit."""
    version = export_ctranslate2(folder, config)
    entries = json.loads((version / "tfpivot.json").read_bytes())["directions"]
    assert len(list(version.glob("*/model.bin"))) == (1 if config.network.shared else 2)
    pieces, source = vocabularies["de"].pieces(), vocabularies["de"].ids(TEXTS)
    sources = [[pieces[n] for n in row[row > END]] for row in source]
    ended_early, banned = 0, [*vocabularies.tags, *vocabularies["de"].slot_ids()]

    for (a, b), network in networks.items():
        entry, tag = entries[f"{a}_to_{b}"], vocabularies.tag(b)
        translator = ctranslate2.Translator(str(version / entry["model"]), intra_threads=1)
        ends = vocabularies[a], vocabularies[b]
        searcher = Searcher(network.step_decoder(), *ends, banned)
        task = Task(vocabularies.tag(a), tag, UNRULED.vector())
        limits = searcher.length_limits(source, task).numpy()
        found = tf.function(searcher.greedy, autograph=False)(tf.constant(source), task)
        ids, totals = found.tokens.numpy()[:, 0], found.scores.numpy()[:, 0]
        ours = [[pieces[n] for n in row[row > END]] for row in ids]
        theirs = translator.translate_batch(
            sources,
            target_prefix=[[entry["tag"]]] * len(sources),
            beam_size=1,
            length_penalty=0,
            max_decoding_length=int(limits.max()),
            return_scores=True,
        )
        for tokens, total, result, limit in zip(ours, totals, theirs, limits, strict=True):
            assert result.hypotheses[0][:limit] == tokens
            if len(tokens) < limit:
                ended_early += 1
                assert result.scores[0] == pytest.approx(total, abs=1e-3)

        previous = np.pad(ids[:, :-1], [(0, 0), (1, 0)], constant_values=tag)
        states = network([source, previous, np.zeros(1, np.int64)])
        output = OutputLayer(network.output_vectors(), banned)
        logits = output.logits(tf.reshape(states, [-1, TINY["width"]]), tf.constant(1))
        expected = tf.gather(tf.nn.log_softmax(logits), ids.ravel(), batch_dims=1).numpy()
        scored = translator.score_batch(sources, [[entry["tag"], *tokens] for tokens in ours])
        for row, tokens, result in zip(expected.reshape(ids.shape), ours, scored, strict=True):
            np.testing.assert_allclose(result.log_probs, row[: len(tokens) + 1], atol=1e-3)
    return ended_early


def test_the_example_in_the_export_runs(shared_run, monkeypatch, capsys):
    monkeypatch.chdir(version := export_ctranslate2(*shared_run[:2]))
    (example,) = re.findall(r"```python\n(.*?)```", (version / "README.md").read_text(), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["results"][0].hypotheses[0]
    pieces = names["pieces"].encode("Hund läuft", out_type=str)
    assert MARK in "".join(pieces) and names["pieces"].decode(pieces) == "Hund läuft"
    assert "<en>" not in capsys.readouterr().out


def test_versions_count_up_and_a_failed_export_leaves_nothing(shared_run, monkeypatch):
    first, second = (export_ctranslate2(*shared_run[:2]) for _ in range(2))
    assert int(second.name) == int(first.name) + 1
    before = set(first.parent.iterdir())

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(ctranslate2_model.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        export_ctranslate2(*shared_run[:2])
    assert set(first.parent.iterdir()) == before


@pytest.mark.parametrize(
    ("sections", "cure"),
    [
        ({"network": {"kind": "lstm", "shared": False}}, "network.kind: transformer"),
        ({"vocabulary": {"kind": "words"}}, "vocabulary.kind: sentencepiece"),
        ({"network": {"lexical_bias": True}}, "network.lexical_bias: false"),
        ({}, "pip install ctranslate2"),
    ],
)
def test_refusals_name_the_cure(sections, cure, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(UserError, match=cure):
        export_ctranslate2(RunFolder(tmp_path), make_config(**sections))
    assert not list(tmp_path.iterdir())
