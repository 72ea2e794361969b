"""Findings written for the tests."""

import numpy as np
from PIL import Image

from tfpivot.scoring.findings import (
    Findings,
    GroundedWord,
    Measurement,
    Outputs,
    SharedSpace,
    StageResult,
)

MARKUP = "\"'></title></svg><script>document.title = 'ran'</script><img src=x> & {{ 1 + 1 }}"
LONG_WORD = "Donaudampfschifffahrt" * 12
HEBREW = "כלב רץ בגן."
HEBREW_AFTER_A_NAME = "Tom הולך אל הים עם הכלב."


def full_findings(folder):
    """Every part of the page, with markup and an unbreakable word wherever a user's text goes."""
    photo = folder / "photo.jpg"
    Image.new("RGB", (640, 480), "red").save(photo, comment="a private remark")
    english = ["A dog runs in the garden.", "Tom walks to the sea.", MARKUP, LONG_WORD]
    hebrew = [HEBREW, HEBREW_AFTER_A_NAME, MARKUP, LONG_WORD]
    values = {"dev/bleu/en_to_he": 12.0, "retrieval/recall_at_10/he": 0.4, "dev/loss": 3.0}
    return Findings(
        method="grounded",
        directions=[("en", "he"), ("he", "en")],
        minutes=3.5,
        data_summary=[MARKUP, LONG_WORD],
        outputs=[
            Outputs(("en", "he"), "test", english[:2], hebrew[:2], hebrew[:2], english[:2]),
            Outputs(("he", "en"), "unpaired", hebrew, english),
        ],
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
