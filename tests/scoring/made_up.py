"""Findings written for the tests."""

import numpy as np
from PIL import Image

from tfpivot.deploy.translation import Translation
from tfpivot.scoring.assessment import Assessment
from tfpivot.scoring.findings import (
    Findings,
    GroundedWord,
    Measurement,
    SharedSpace,
    StageResult,
)
from tfpivot.scoring.outputs import Outputs

MARKUP = "\"'></title></svg><script>document.title = 'ran'</script><img src=x> & {{ 1 + 1 }}"
LONG_WORD = "Donaudampfschifffahrt" * 12
HEBREW = "כלב רץ בגן."
HEBREW_AFTER_A_NAME = "Tom הולך אל הים עם הכלב."


def answers(texts):
    """Plain strings as translations with no flags."""
    return [Translation(text, -1.0) if isinstance(text, str) else text for text in texts]


def assessed(direction, split, sources, hypotheses, references=None, round_trips=None, **more):
    back = round_trips and answers(round_trips)
    return Assessment(
        Outputs(direction, split, sources, answers(hypotheses), references, back, **more)
    )


def full_findings(folder):
    """Every part of the page, with markup and an unbreakable word wherever a user's text goes."""
    photo = folder / "photo.jpg"
    Image.new("RGB", (640, 480), "red").save(photo, comment="a private remark")
    english = ["A dog runs in the garden.", "Tom walks to the sea.", MARKUP, LONG_WORD]
    hebrew = [HEBREW, HEBREW_AFTER_A_NAME, MARKUP, LONG_WORD]
    flagged = Translation(MARKUP, -1.0, flags=("unsure", "untranslated", "language", "length"))
    with_remarks = [*hebrew[:2], flagged, Translation.refused(MARKUP)]
    values = {"dev/bleu/en_to_he": 12.0, "retrieval/recall_at_10/he": 0.4, "dev/loss": 3.0}
    return Findings(
        method="grounded",
        directions=[("en", "he"), ("he", "en")],
        minutes=3.5,
        data_summary=[MARKUP, LONG_WORD],
        assessments=[
            assessed(("en", "he"), "test", english, with_remarks, hebrew),
            assessed(("he", "en"), "unpaired", hebrew, english, picture_match=60.0),
        ],
        plan=[MARKUP, LONG_WORD],
        warnings=[MARKUP, LONG_WORD],
        history=[Measurement("first", 10, 1.0, values), Measurement(MARKUP, 20, 3.0, values)],
        stages=[StageResult("first", 10, 1.0, values), StageResult(LONG_WORD, 10, 2.0, values)],
        space=SharedSpace(
            np.random.default_rng(0).normal(size=(5, 8)),
            ["en", "en", "en", "en", "picture"],
            [*english, MARKUP],
        ),
        words=[
            GroundedWord(("en", "he"), MARKUP, [(MARKUP, 0.5), ("כלב", 0.2)], [photo]),
            GroundedWord(("en", "he"), LONG_WORD, [(LONG_WORD, 0.5)]),
        ],
    )
