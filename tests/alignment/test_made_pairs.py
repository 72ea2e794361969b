import pytest

from tests.alignment.distant import TERSE, learned, scenes, terse, wordy
from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import NOTHING
from tfpivot.alignment.reestimation import reestimated
from tfpivot.alignment.trimming import Trimmer
from tfpivot.text.slots import SLOTS


def test_translations_mend_a_wrong_entry_but_not_a_given_one_and_pass_on_no_omission():
    english, other, lexicon = learned()
    wrong = {word: [(TERSE["frog"], 1.0)] for word in ("dog", "cat")}
    pairs = [(wordy(scene), terse(scene[1:])) for scene in scenes(300, "pairs")]
    entries = reestimated(
        lexicon.entries["en", "zz"] | wrong, english.segmenter, other.segmenter, pairs, {"cat"}
    )
    assert entries["dog"][0][0] == TERSE["dog"] and entries["cat"] == wrong["cat"]
    assert entries["red"][0][0] == TERSE["red"] and entries["the"][0][0] == NOTHING
    assert all(sum(p for _, p in options) == pytest.approx(1) for options in entries.values())
    glosser = Glosser(english.segmenter, other.segmenter, wrong)
    assert glosser.updated(pairs).plain("dog") == TERSE["dog"] != glosser.plain("dog")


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
