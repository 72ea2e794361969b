"""From a config to a translation, through the command line and a real export."""

import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from tests.loading import every_way_of_loading
from tests.toys import fit, toy_config, write_rows
from tests.training.processes import saved
from tfpivot import api, cli
from tfpivot.corpus.load import load_corpus
from tfpivot.decoding.searcher import Searcher, Task
from tfpivot.deploy.refusals import Refusal
from tfpivot.deploy.saved_model import SavedModel
from tfpivot.deploy.versions import read_manifest
from tfpivot.run import calibration_text
from tfpivot.run.calibration import Calibration
from tfpivot.run.exporting import up_to_date_export
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.stored import read_stored
from tfpivot.text import limits

XX_EN = ("xx", "en")
STOCK_LOADER = """
import sys
import tensorflow as tf, tensorflow_text
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    graph = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1])
    signature = graph.signature_def["serving_default"]
    outputs = [signature.outputs[name].name for name in ("translation", "flags")]
    translations, flags = session.run(outputs, {signature.inputs["text"].name: sys.argv[2:]})
assert "tfpivot" not in sys.modules
for translation, words in zip(translations, flags):
    print(words.decode(), translation.decode(), sep="|")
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


def test_training_again_adds_no_export(run):
    api.train(api.load_config(run / "config.yaml"), run)
    assert [path.name for path in (run / "export").iterdir()] == ["1"]


def test_the_manifest_says_how_good_the_model_is(run):
    quality = read_manifest(run / "export/1").details["quality"]
    for name, dev in json.loads((run / "metrics.json").read_text())["dev"].items():
        assert quality[name] == {key: dev[key] for key in ("chrf", "bleu", "sentences")}


CORRECTIONS = {f"Tilu kol nek, {n} jaw.": f'the {n}th "cat" <b>sits</b>' for n in range(49)}
CORRECTIONS["Fepa vip yob. Gusi dax qir."] = "Two in one"


@pytest.fixture(scope="module")
def corrected(run, tmp_path_factory):
    """A copy of the run, exported with a memory and a glossary while its data cannot be read."""
    folder = tmp_path_factory.mktemp("corrected")
    shutil.copytree(run, folder / "run")
    write_rows(folder / "memory.tsv", [("Tilu kol nek, 7 jaw.", "outdated"), *CORRECTIONS.items()])
    write_rows(folder / "terms.tsv", [("gusi", "trout"), ("kol", "sky-blue")])
    overrides = [
        "data.memory=[{languages: [xx, en], path: memory.tsv}]",
        "data.glossary=[{languages: [xx, en], path: terms.tsv}]",
        "decoding.search=reference",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delattr(calibration_text, "load_corpus")
        assert api.export("run", overrides) == Path("run/export/2")
    return folder / "run"


def test_corrections_and_terms_are_obeyed_after_one_export(corrected):
    with api.open_translator(corrected) as translator:
        found = translator.translate(list(CORRECTIONS), XX_EN)
        assert [(t.text, t.flags) for t in found] == [
            (answer, ("memory",)) for answer in CORRECTIONS.values()
        ]
        plain, mixed, terms = translator.translate(
            ["Moro zum nek.", "- Moro zum nek.\n- Tilu  kol nek, 3 jaw.\n", "Gusi kol jaw."], XX_EN
        )
        assert translator.translate(["Two in one"], XX_EN[::-1])[0].text.startswith("Fepa vip")
    assert (plain.text, plain.flags) == ("Red dog runs.", ())
    assert mixed.text == '- Red dog runs.\n- the 3th "cat" <b>sits</b>\n'
    assert mixed.flags == ("memory",)
    assert "trout" in terms.text.lower() and "sky-blue" in terms.text.lower()


def test_training_again_keeps_what_export_set(corrected):
    config = api.load_config(corrected / "config.yaml")
    version = up_to_date_export(RunFolder(corrected), config, load_corpus(config)[0])
    details = read_manifest(version).details
    assert version.name == "2" and details["decoding"]["search"] == "reference"
    assert details["memory"]["xx_to_en"] == 50


def test_stock_tensorflow_alone_gives_translations_memory_and_flags(corrected):
    texts = ["Moro zum nek.", "Fepa vip yob. Gusi dax qir.", "Ашт дора лем.", "a" * 20_001]
    command = [sys.executable, "-c", STOCK_LOADER, str(corrected / "export/2"), *texts]
    assert subprocess.check_output(command, encoding="utf-8", cwd=corrected).splitlines() == [
        "|Red dog runs.",
        "memory|Two in one",
        "untranslated,language|Ашт дора лем.",
        "refused,too_long|",
    ]


@pytest.mark.parametrize(
    ("method", "sections"),
    [
        ("supervised", {"network": {"lexical_bias": True}, "steps": 200}),
        ("image_pivot", {"vocabulary": {"kind": "words"}}),
        ("supervised", {"network": {"kind": "rnnsearch"}}),
    ],
)
def test_every_way_of_loading_gives_the_trained_models_translations(tmp_path, method, sections):
    config = toy_config(
        method,
        tmp_path,
        training={"learning_rate": 0.01, "warmup_steps": 5},
        **{"steps": 40} | sections,
    )
    trained = fit(config, tmp_path / "run").method
    texts = [source for source, _ in trained.corpus.test.pairs(XX_EN)]
    version = api.export(tmp_path / "run")
    calibration = read_stored(tmp_path / "run/calibration.json", Calibration)
    vocabularies = trained.job.vocabularies
    source, target = (vocabularies[language] for language in XX_EN)
    searcher = Searcher(trained.networks[XX_EN].step_decoder(), source, target, vocabularies.tags)
    task = Task(*map(vocabularies.tag, XX_EN), calibration[XX_EN].values.vector())
    ids = tf.constant(source.ids(texts))
    found = tf.function(lambda: searcher.best(ids, task), autograph=False)
    expected = [" ".join(text.split()) for text in target.texts(found().tokens[:, 0].numpy())]
    assert every_way_of_loading(version, texts) == expected

    (graph,) = parse_saved_model(str(version)).meta_graphs
    functions = graph.graph_def.library.function
    nodes = [*graph.graph_def.node, *(node for one in functions for node in one.node_def)]
    assert not any(one.attr["_XlaMustCompile"].b for one in [*nodes, *functions])
    assert not [node.op for node in nodes if "PyFunc" in node.op or "Xla" in node.op]


def test_translate_keeps_lines_aligned(run):
    lines = [
        "Moro zum nek.",
        "",
        "moro " * 5000,
        "Tilu\u00a0kol jaw.\r",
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
    assert re.search(r"line 3.*20,000 bytes", result.stderr) and result.returncode == 2


def test_a_wrong_language_is_flagged_and_the_right_one_is_not(translator):
    right, wrong = translator.translate(["Moro zum nek.", "Red dog runs sleeps."], XX_EN)
    assert right.flags == () and "language" in wrong.flags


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
        ([b"Moro. " * 1500] * 80, "384000 tokens"),
    ]:
        with pytest.raises(Refusal, match=reason):
            model.translate("xx_to_en", texts)
    assert model.translate("xx_to_en", []) == []

    texts = [b"a" * (limits.MAX_TEXT_BYTES + 1), b"\xff", b"Moro. " * 3300, b"Moro zum nek."]
    *refused, neighbour = model.translate("xx_to_en", texts)
    assert refused == [
        (b"", -math.inf, b"refused," + reason)
        for reason in (b"too_long", b"not_utf8", b"too_costly")
    ]
    assert neighbour.translation == b"Red dog runs."
    assert limits.MAX_MERGED_TEXTS * limits.MAX_TEXT_BYTES <= limits.MAX_REQUEST_BYTES


def test_the_server_and_evaluate_agree_with_training(run):
    with api.serve(run, port=0, rest_port=0) as server:
        served = api.evaluate(server.url, XX_EN, [run.parent / "test.tsv"])
    assert (
        served["bleu"] == json.loads((run / "metrics.json").read_text())["test"]["xx_to_en"]["bleu"]
    )


@pytest.mark.parametrize(
    "arguments", [*([verb, "--help"] for verb in cli.VERBS), ["train", "no.yaml", "--out", "x"]]
)
def test_help_and_mistakes_need_no_tensorflow(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "tfpivot", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert result.returncode == (0 if "--help" in arguments else 2)
    assert "tensorflow" not in result.stderr and "Traceback" not in result.stderr
