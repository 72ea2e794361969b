"""What a score, or the signs that need no references, mean in plain words."""

from typing import NamedTuple


class Verdict(NamedTuple):
    tone: str  # bad, weak, good or unknown
    headline: str
    advice: str


# docs/evaluation.md has the runs on which these two were set.
LEAST_PICTURE_MATCH, LEAST_WORDS_RETURNED = 87, 40
MOST_UNTRANSLATED = 0.5

_TO_MEASURE = (
    "Have 100 or more of your sentences translated by a person, then run tfpivot evaluate on them."
)
UNMEASURED = Verdict(
    "unknown",
    "Quality not measured",
    "There is no parallel test set for this direction, so nobody knows yet how good the "
    f"translations are. {_TO_MEASURE}",
)
KEEPS_THE_SUBJECT = Verdict(
    "weak",
    "Probably usable for the gist",
    "The translations describe their pictures about as well as real captions do. That says "
    "nothing of grammar or of details that a picture does not show, and there is no parallel "
    f"test set. {_TO_MEASURE}",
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


def without_references(
    picture_match: float | None, words_returned: float | None, untranslated_share: float
) -> Verdict:
    """Any sign can condemn a model. Only pictures can speak for one: a round trip is also perfect
    for two directions that agree on the same mistakes."""
    faults = []
    if picture_match is not None and picture_match < LEAST_PICTURE_MATCH:
        faults.append("The translations often fail to describe the pictures of their sources.")
    if words_returned is not None and words_returned < LEAST_WORDS_RETURNED:
        faults.append("Translated there and back, most words are lost or replaced.")
    if untranslated_share > MOST_UNTRANSLATED:
        faults.append("Most translations leave words untranslated.")
    if not faults:
        return UNMEASURED if picture_match is None else KEEPS_THE_SUBJECT
    advice = (
        "Do not rely on this model, even where it reads well. More data, a dictionary or longer "
        "training may help. There is no parallel test set, so this is an estimate."
    )
    return Verdict("bad", "Probably poor", " ".join([*faults, advice, _TO_MEASURE]))
