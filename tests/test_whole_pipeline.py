"""From a config to a translation, through the command line and a real export."""

import json
import re
import subprocess
import sys

import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.toys import fit, toy_config
from tests.training.processes import saved
from tfpivot import api, cli
from tfpivot.deploy.refusals import Refusal
from tfpivot.deploy.saved_model import SavedModel
from tfpivot.text import limits
from tfpivot.text.sentences import split_sentences

XX_EN = ("xx", "en")
STOCK_LOADER = """
import json, sys
import tensorflow as tf, tensorflow_text
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
    signature = graph.signature_def["serving_default"]
    feed = {signature.inputs["text"].name: json.load(sys.stdin)}
    texts = session.run(signature.outputs["translation"].name, feed)
assert "tfpivot" not in sys.modules
functions = graph.graph_def.library.function
nodes = [*graph.graph_def.node, *(node for function in functions for node in function.node_def)]
print(json.dumps({
    "translations": [text.decode() for text in texts],
    "ops": sorted({node.op for node in nodes}),
    "xla": any(x.attr["_XlaMustCompile"].b for x in [*nodes, *functions]),
}))
"""


def tfpivot(verb, *arguments, stdin=None):
    command = [sys.executable, "-m", f"tfpivot.{verb}", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    config = toy_config(
        "supervised",
        folder,
        500,
        directions=[XX_EN, XX_EN[::-1]],
        network={"width": 32, "dropout": 0.05},
        training={"learning_rate": 0.01, "warmup_steps": 20},
    )
    result = tfpivot("train", saved(config, folder / "toy.yaml"), "--out", folder / "run")
    assert result.returncode == 0, result.stderr
    assert "test xx_to_en: BLEU" in result.stdout
    assert not re.search(r"(?i)warning|cuda|\.cc", result.stderr)
    return folder / "run"


@pytest.fixture(scope="module")
def translator(run):
    with api.open_translator(run) as translator:
        yield translator


def test_the_run_folder_holds_what_it_should(run):
    metrics = json.loads((run / "metrics.json").read_text())
    for name in ("xx_to_en", "en_to_xx"):
        assert (
            min(metrics["test"][name][key] for key in ("bleu", "chrf", "bleu_lc_tok", "bleu_plus1"))
            > 70
        )
    assert "<html" in (run / "report.html").read_text("utf-8")
    tags = EventAccumulator(str(run / "tensorboard")).Reload().Tags()["tensors"]
    assert {"loss/cross_entropy", "speed/tokens_per_second", "translations/xx_to_en"} <= set(tags)


def test_training_again_adds_no_export_and_export_adds_the_next(run):
    before = sorted(path.name for path in (run / "export").iterdir())
    api.train(api.load_config(run / "config.yaml"), run)
    assert sorted(path.name for path in (run / "export").iterdir()) == before
    version = api.export(run, ["decoding.search=reference"])
    with api.open_translator(version) as translator:
        assert translator.translate(["Moro zum nek."], XX_EN)[0].text == "Red dog runs."
    assert version.name == str(len(before) + 1)
    version.rename(run / "reference")


@pytest.mark.parametrize(
    ("method", "sections"),
    [
        ("grounded", {}),
        ("image_pivot", {"vocabulary": {"kind": "words"}}),
        ("supervised", {"network": {"kind": "rnnsearch"}}),
    ],
)
def test_a_stock_session_gives_the_trained_models_translations(tmp_path, method, sections):
    config = toy_config(
        method,
        tmp_path,
        40,
        decoding={"beam_size": 1},
        training={"learning_rate": 0.01},
        **sections,
    )
    trained = fit(config, tmp_path / "run").method
    texts = [source for source, _ in trained.corpus.test.pairs(XX_EN)]
    command = [sys.executable, "-c", STOCK_LOADER, str(api.export(tmp_path / "run"))]
    output = subprocess.check_output(
        command, input=json.dumps(["", " \t", *texts]), text=True, cwd=tmp_path
    )
    found = json.loads(output)
    expected = [" ".join(text.split()) for text in trained.generator.texts(XX_EN, texts)]
    assert found["translations"] == ["", "", *expected]
    assert not found["xla"] and not [op for op in found["ops"] if "PyFunc" in op or "Xla" in op]


def test_translate_keeps_lines_aligned(run):
    lines = [
        "Moro zum nek.",
        "",
        "moro " * 300,
        "Tilu\u2028kol jaw.\r",
        "Moro zum nek. Tilu kol jaw.",
    ]
    result = tfpivot("translate", run, "--from", "xx", "--to", "en", stdin="\n".join(lines))
    assert result.stdout.split("\n") == [
        "Red dog runs.",
        "",
        "",
        "Blue cat sits.",
        "Red dog runs. Blue cat sits.",
        "",
    ]
    assert re.search(r"line 3.*at most 256 tokens", result.stderr) and result.returncode == 2


@given(texts=st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=4))
def test_any_text_gives_one_line(translator, texts):
    translations = translator.translate(texts, XX_EN)
    assert len(translations) == len(texts)
    assert all(t.refusal is None and len(t.text.splitlines()) <= 1 for t in translations)


def test_alternatives_start_with_the_translation(translator):
    found, empty = translator.alternatives(["Moro zum nek.", ""], XX_EN, 6)
    assert found[0].text == "Red dog runs." and len(found) == 6
    assert [t.score for t in found] == sorted((t.score for t in found), reverse=True)
    assert empty[0].text == ""


def test_the_graph_itself_enforces_the_limits(run):
    model = SavedModel(run / "export/1")
    for texts, reason in [
        ([b"a"] * (limits.MAX_BATCH_TEXTS + 1), "1024 texts"),
        ([b"a" * limits.MAX_TEXT_BYTES] * 51, "1000000 bytes"),
        ([b"Go! " * 1000] * 200, "384000 tokens"),
    ]:
        with pytest.raises(Refusal, match=reason):
            model.translate("xx_to_en", texts)
    assert model.translate("xx_to_en", []) == []


def test_the_server_and_evaluate_agree_with_training(run):
    with api.serve(run, port=0, rest_port=0) as server:
        served = api.evaluate(server.url, XX_EN, [run.parent / "test.tsv"])
    assert (
        served["bleu"] == json.loads((run / "metrics.json").read_text())["test"]["xx_to_en"]["bleu"]
    )


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Smith came on 3. Mai.", "He left!", '"Why?"', "No one knows."],
        ["Take 1.5 l, e.g. water."],
        ["שלום לך.", "מה שלומך?"],
        ["你好。", "再见！"],
    ],
)
def test_paragraphs_split_into_sentences(sentences):
    (found,) = split_sentences(tf.constant([" ".join(sentences)])).to_list()
    assert [sentence.decode() for sentence in found] == sentences


@pytest.mark.parametrize(
    "arguments", [*([verb, "--help"] for verb in cli.VERBS), ["train", "no.yaml", "--out", "x"]]
)
def test_help_and_mistakes_need_no_tensorflow(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "tfpivot", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert result.returncode == (0 if "--help" in arguments else 2)
    assert "tensorflow" not in result.stderr and "Traceback" not in result.stderr
