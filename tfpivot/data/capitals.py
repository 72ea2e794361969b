"""SentencePiece rules that write "Word" as "⇧ word" and back, so that both share their tokens.

They are part of the SentencePiece model, so every export applies them.
"""

from collections import Counter
from collections.abc import Iterable

import regex

MARK = "⇧"
DOTTED_MARK = "⇪"  # for İ, which shares its small letter with I

Rules = dict[str, str]


def capital_rules(texts: Iterable[str]) -> tuple[Rules, Rules]:
    """For reading and for writing. Only a capital before a small letter is folded: an acronym
    would otherwise need two tokens a letter, and so would all of Cherokee."""
    distinct = " ".join({word for text in texts for word in text.split()})
    openings = set(regex.findall(r"\p{LC}\p{Ll}", distinct, overlapped=True))
    dotless = _dotless_openings(set(regex.findall(r"\pL+", distinct)))
    reading: Rules = {}
    writing: Rules = {}
    marks = {MARK}
    for first, second in sorted(openings):
        if first == "İ":
            mark, small, capital = DOTTED_MARK, "i", first
        elif first in "Iiı":
            mark, small, capital = MARK, "ı" if second in dotless else "i", "I"
        else:
            # Title case, since Georgian has capitals but never starts a word with one.
            mark, small, capital = MARK, first.lower(), first.title()
            if len(capital) > 1 or capital == small or small.title() != capital:
                continue
        marks.add(mark)
        reading[capital + second] = f"{mark} {small}{second}"
        writing[f"{mark} {small}"] = capital
    # A mark itself is doubled in a text, and one that the network misplaces is dropped.
    for mark in sorted(marks):
        reading[mark] = 2 * mark
        writing |= {2 * mark: mark, f"{mark} ": "", mark: ""}
    return reading, writing


def _dotless_openings(words: set[str]) -> set[str]:
    """The letters before which a word's first I is more often the capital of ı than of i."""
    endings = [word[1:] for word in words if word[0] == "I" and len(word) > 1]
    dotless, dotted = (
        Counter(ending[0] for ending in endings if small + ending in words) for small in "ıi"
    )
    return set(dotless - dotted)
