"""What a score, or the signs that need no references, mean in plain words."""

from typing import NamedTuple


class Verdict(NamedTuple):
    tone: str  # bad, weak, good or unknown
    headline: str
    advice: str


UNMEASURED = Verdict(
    "unknown",
    "Quality not measured",
    "There is no parallel test set for this direction, so nobody knows yet how good the "
    "translations are. Have 100 or more of your sentences translated by a person, then run "
    "tfpivot evaluate on them.",
)
NO_BETTER_THAN_COPYING = Verdict(
    "bad",
    "No better than copying",
    "Leaving the text untranslated scores about as well, or better. Do not use this model. "
    "Check the data with tfpivot check, then train for longer or on more text.",
)
# Rules of thumb, each with the least chrF that earns it.
BANDS = {
    0: Verdict(
        "bad",
        "Not usable yet",
        "Most translations share little with a correct one, even where they read well. Do not "
        "rely on them. More text or longer training may help.",
    ),
    30: Verdict(
        "weak",
        "Shows the topic only",
        "Expect the subject of a sentence to come through, with many details wrong or missing. "
        "That may do for sorting or searching. Do not act on a translation or publish it.",
    ),
    45: Verdict(
        "weak",
        "Gives the gist",
        "Expect the main point of most sentences to come through, with frequent wrong words. "
        "Have someone who reads both languages check anything that matters.",
    ),
    60: Verdict(
        "good",
        "A useful first draft",
        "Most translations are close to a correct one, though some will still be wrong. Have "
        "someone who reads both languages check anything that you publish or act on.",
    ),
}


def by_references(chrf: float, margin: float, copying_chrf: float) -> Verdict:
    """Judged by the low end of chrF's interval, so that a lucky small set does not flatter."""
    assured = chrf - margin
    if assured <= copying_chrf:
        return NO_BETTER_THAN_COPYING
    return BANDS[max(least for least in BANDS if least <= assured)]
