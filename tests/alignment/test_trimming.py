import pytest

from tests.alignment.distant import learned, terse
from tfpivot.alignment.trimming import Trimmer
from tfpivot.text.slots import SLOTS


@pytest.mark.parametrize(
    ("source", "target", "trimmed"),
    [
        ("dog runs hill", "The red dog runs in the hill.", "The dog runs in the hill."),
        ("red dog runs hill", "The red dog runs in the hill.", None),
        # What was left would not read like real text.
        ("red runs hill", "The red dog runs in the hill.", None),
        # The lexicon may have the colours wrong.
        ("blue dog runs hill", "The red dog runs in the hill.", None),
        ("dog runs hill", f"The {SLOTS[0]} dog runs in the hill.", None),
    ],
)
def test_a_target_loses_what_its_source_does_not_say(source, target, trimmed):
    english, other, lexicon = learned()
    assert Trimmer(other, english, lexicon).trim(terse(source.split()), target) == (
        trimmed or target
    )
