import base64
import html
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scoring.made_up import answers, assessed, full_findings
from tfpivot.deploy.translation import Translation
from tfpivot.scoring import charts
from tfpivot.scoring.findings import Findings, Measurement, SharedSpace, StageResult
from tfpivot.scoring.metrics import margins, score
from tfpivot.scoring.projection import project
from tfpivot.scoring.report import write_report
from tfpivot.scoring.symptoms import find_symptoms

DE_EN = ("de", "en")
SOURCES = [f"Ein Hund läuft über Wiese {n}." for n in range(30)]
REFERENCES = [f"A small brown dog runs across meadow {n}." for n in range(30)]
CUT_SHORT = [reference[: 5 + n] for n, reference in enumerate(REFERENCES)]


def page_text(folder, findings):
    write_report(folder / "report.html", findings)
    body = (folder / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())


def with_outputs(*assessments):
    return Findings(None, [DE_EN], 1.0, assessments=list(assessments))


def test_scores_stand_beside_their_margins_and_copying(tmp_path):
    text = page_text(
        tmp_path, with_outputs(assessed(DE_EN, "test", SOURCES, CUT_SHORT, REFERENCES))
    )
    model, copying = score(CUT_SHORT, REFERENCES, "en"), score(SOURCES, REFERENCES, "en")
    margin = margins(CUT_SHORT, REFERENCES, "en")["chrf"]
    assert f"chrF {model['chrf']:.1f} ± {margin:.1f} {copying['chrf']:.1f}" in text
    assert all(signature in text for signature in model["signatures"].values())
    assert "no parallel test set" not in text


def test_dev_scores_are_owned_up_to(tmp_path):
    text = page_text(tmp_path, with_outputs(assessed(DE_EN, "dev", SOURCES, CUT_SHORT, REFERENCES)))
    assert "may have chosen the checkpoint" in text
    assert "30 dev sentences" in text


def test_a_perfect_round_trip_earns_no_score_and_no_trust(tmp_path):
    copies = [Translation(source, -1.0, flags=("untranslated",)) for source in SOURCES]
    copied = assessed(DE_EN, "unpaired", SOURCES, copies, round_trips=SOURCES)
    text = page_text(tmp_path, with_outputs(copied))
    assert "no parallel test set" in text
    assert "Probably poor Most translations leave words untranslated" in text
    assert "In 30 of 30 translations (100%): Some words were copied" in text
    assert "BLEU" not in text


def test_a_run_with_nothing_to_show_says_so(tmp_path):
    text = page_text(tmp_path, with_outputs())
    assert "Quality not measured" in text
    assert "None" not in text and "The plan" not in text


def test_the_plan_and_the_warnings_are_shown(tmp_path):
    findings = Findings(None, [DE_EN], 1.0, plan=["50.0%  de → en: 9 true pairs"], warnings=["odd"])
    text = page_text(tmp_path, findings)
    assert "50.0% de → en: 9 true pairs" in text and "Warning: odd." in text


@pytest.mark.parametrize(
    ("hypotheses", "headline"),
    [
        (REFERENCES, "A useful first draft"),
        ([text[:20] for text in REFERENCES], "Gives the gist"),
        ([text[:16] for text in REFERENCES], "Shows the topic only"),
        ([text[:11] for text in REFERENCES], "Not usable yet"),
        (SOURCES, "No better than copying"),
        ([""] * 30, "No better than copying"),
    ],
)
def test_the_verdict_follows_quality(hypotheses, headline):
    outputs = assessed(DE_EN, "test", SOURCES, hypotheses, REFERENCES)
    assert outputs.verdict.headline == headline


def test_examples_are_the_best_the_middle_and_the_worst():
    sources = [f"Satz {'x' * n}" for n in range(30)]
    examples = assessed(DE_EN, "test", sources, CUT_SHORT, REFERENCES).examples()
    assert examples["Worst"][0][:3] == (sources[0], *answers(CUT_SHORT[:1]), REFERENCES[0])
    assert examples["Best"][0].source == sources[-1]
    assert all(12 <= sources.index(example.source) <= 17 for example in examples["Typical"])


def test_a_translation_that_loses_a_number_is_no_best_example():
    assert "Best" not in assessed(DE_EN, "test", SOURCES, CUT_SHORT, REFERENCES).examples()


def test_a_flagged_translation_is_counted_scored_apart_and_never_a_best_example(tmp_path):
    flagged = [Translation(text, -1.0, flags=("untranslated",)) for text in REFERENCES[:6]]
    hypotheses = flagged + [text.replace("small brown", "big") for text in REFERENCES[6:]]
    assessment = assessed(DE_EN, "test", SOURCES, hypotheses, REFERENCES)
    best = assessment.examples()["Best"]
    assert best and not {example.source for example in best} & set(SOURCES[:6])
    text = page_text(tmp_path, with_outputs(assessment))
    assert "Flagged for a person to check 6 of 30 20.0% 100.0" in text
    assert re.search(r"With no flag 24 of 30 80.0% \d\d\.\d", text)
    assert assessment.as_json()["flagged"] == 6


def test_a_rate_is_over_the_sentences_that_could_show_the_fault(tmp_path):
    sources = ["Es sind 12 Hunde.", "Es sind 7 Katzen.", *(f"Satz {'x' * n}" for n in range(98))]
    hypotheses = ["There are 21 dogs.", "There are cats.", *sources[2:]]
    text = page_text(tmp_path, with_outputs(assessed(DE_EN, "test", sources, hypotheses, sources)))
    assert "In 2 of 2 translations of sentences with a number (100%)" in text
    assert "2.0%" not in text


def test_a_refused_sentence_is_named_as_refused_and_as_nothing_else(tmp_path):
    hypotheses = [Translation.refused("it is too long"), *REFERENCES[1:]]
    assessment = assessed(DE_EN, "test", SOURCES, hypotheses, REFERENCES)
    assert not any(symptom.cases for symptom in assessment.symptoms)
    assert assessment.as_json()["refused"] == 1
    text = page_text(tmp_path, with_outputs(assessment))
    assert "Refused, and counted as empty: 1 of 30" in text
    assert "Refused it is too long" in text and "(empty)" not in text


def test_each_symptom_counts_its_own_cases():
    pairs = [
        ("Ein Hund läuft schnell.", " "),
        ("Ein Hund läuft schnell.", Translation("A Hund runs.", -1.0, flags=("untranslated",))),
        ("Eine Katze schläft hier.", "A cat and a cat and a cat and a"),
        ("Ha ha ha, sagt er.", "Ha ha ha, he says."),
        *[(source, "A man.") for source in ("Ein Kind.", "Eine Frau.", "Ein Mann.")],
        *[("Ein Boot.", "A boat.")] * 3,
        ("Eine Frau liest ein Buch.", Translation("Reads.", -1.0, flags=("unsure", "length"))),
        ("Es sind 12 Hunde da.", "There are 21 dogs."),
        ("Es sind 1.000.000 und ٣.", "There are 1,000,000 and 3."),
    ]
    symptoms = find_symptoms([source for source, _ in pairs], answers(t for _, t in pairs))
    assert [one.cases for one in symptoms] == [[10], [1], [], [10], [0], [2], [4, 5, 6], [11]]
    assert [one.possible for one in symptoms] == [13, 13, 13, 13, 13, 12, 12, 2]


def test_thumbnails_drop_metadata_and_a_bad_photo_is_passed_over(tmp_path):
    findings = full_findings(tmp_path)
    (tmp_path / "broken.jpg").write_bytes(b"not a photo")
    findings.words[0].photos += [tmp_path / "broken.jpg", tmp_path / "missing.jpg"]
    findings.data_summary.append("a file named caf\udce9.tsv")
    write_report(tmp_path / "report.html", findings)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    (thumbnail,) = re.findall('base64,([^"]+)', page)
    assert b"private" not in base64.b64decode(thumbnail)
    assert "<script" not in page


def test_curves_are_grouped_by_key_less_direction_or_language():
    keys = ["loss/rank", "recall/de", "recall/en", "dev/bleu/de_to_en", "dev/bleu/fr_to_en"]
    history = [Measurement("only", 1, 0.5, dict.fromkeys([*keys, "loss/text_to_image"], 1.0))]
    curves = charts.learning_curves(history, {"de", "en"})
    assert {chart.title: [line.name for line in chart.lines] for chart in curves} == {
        "BLEU on the dev set": ["de → en", "fr → en"],
        "Loss: rank (lower is better)": [""],
        "Loss: text to image (lower is better)": [""],
        "Recall": ["de", "en"],
    }


@given(st.lists(st.floats(width=32), min_size=1, max_size=6))
def test_any_values_are_drawn_inside_the_plot_and_in_order(values):
    history = [Measurement("only", n, n / 2, {"loss": value}) for n, value in enumerate(values)]
    finite = [value for value in values if math.isfinite(value)]
    curves = charts.learning_curves(history, set())
    points = [point for chart in curves for point in chart.lines[0].points]
    assert all(
        charts.LEFT <= x <= charts.RIGHT and charts.TOP <= y <= charts.BOTTOM for x, y in points
    )
    heights = [y for _, (_, y) in sorted(zip(finite, points, strict=True))]
    assert heights == sorted(heights, reverse=True)


def test_a_gain_is_over_the_last_stage_that_measured_it(tmp_path):
    stages = [
        StageResult("first", 1, 1.0, {"dev/bleu/de_to_en": 10.0}),
        StageResult("unscored", 1, 1.0, {}),
        StageResult("second", 1, 1.0, {"dev/bleu/de_to_en": 14.5}),
        StageResult("third", 1, 1.0, {"dev/bleu/de_to_en": 14.0}),
    ]
    text = page_text(tmp_path, Findings("triangle", [DE_EN], 4.0, stages=stages))
    assert "first 10.00 second 14.50 +4.50 third 14.00 -0.50" in text


def test_the_projection_keeps_clusters_apart_and_finds_true_neighbours():
    random = np.random.default_rng(0)
    topics = np.repeat(random.normal(size=(2, 32)), 5, axis=0) + random.normal(0, 0.1, (10, 32))
    labels = [str(n) for n in range(10)] * 2
    projection = project(
        SharedSpace(np.concatenate([topics, 3 * topics]), ["de"] * 10 + ["picture"] * 10, labels)
    )
    sides = {(int(point.label) < 5, point.x < 160) for point in projection.points}
    assert len(sides) == len({left for _, left in sides}) == 2
    assert projection.spread_shown > 0.9
    assert len(projection.landmarks) == 4
    for point, (neighbour,) in projection.landmarks:
        assert (point.kind, neighbour.kind, neighbour.label) == ("de", "picture", point.label)


def test_a_collapsed_space_does_not_break_the_projection():
    def projected(vectors):
        return project(SharedSpace(vectors, ["de"] * len(vectors), ["a"] * len(vectors)))

    assert projected(np.full((3, 4), np.nan)) is None
    assert projected(np.zeros((0, 4))) is None
    assert {(point.x, point.y) for point in projected(np.ones((3, 4))).points} == {(160, 160)}
