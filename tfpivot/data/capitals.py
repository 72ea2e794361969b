"""SentencePiece rules that write "Word" as "⇧ word" and back, so that both share their tokens.

They are part of the SentencePiece model, so every export applies them.
"""

from collections.abc import Iterable

import regex

MARK = "⇧"

Rules = dict[str, str]


def capital_rules(texts: Iterable[str]) -> tuple[Rules, Rules]:
    """For reading and for writing. Only a capital before a small letter is folded: an acronym
    would otherwise need two tokens a letter."""
    words = {word for text in texts for word in text.lower().split()}
    openings = set(regex.findall(r"\p{Ll}{2}", " ".join(words), overlapped=True))
    # The mark itself is doubled in a text, and one that the network misplaces is dropped.
    reading, writing = {MARK: 2 * MARK}, {2 * MARK: MARK, f"{MARK} ": "", MARK: ""}
    for first, second in sorted(openings):
        capital = first.upper()
        if capital != first and capital.lower() == first:
            reading[capital + second] = f"{MARK} {first}{second}"
            writing[f"{MARK} {first}"] = capital
    return reading, writing
