"""Learning which full stops end no sentence, after Kiss and Strunk (2006).

The evidence is the ends of lines, which are sentence ends for certain.
"""

import math
import statistics
from collections import Counter

import regex

LONGEST = 8  # letters, where a small letter follows; else it is shorter than most words
MOST = 500
EVIDENCE_NEEDED = 5.0  # nats against "this word merely ended a sentence each time"
WORDS_FOR_ENDINGS = 1500  # with fewer, an unseen ending says little

CONSONANTS = "b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ"
_SHORT = regex.compile(rf"\p{{LC}}{{1,2}}|[{CONSONANTS}]{{3,4}}")
_DOTTED = regex.compile(r"(?<![^\s.(\"/\p{Pi}\p{Ps}])([\pL\pM]+)\.(?=$| (\S+))", regex.MULTILINE)


def learn_abbreviations(
    lines: list[str], counts: Counter[str], starters: list[str]
) -> tuple[list[str], list[str]]:
    """Abbreviations, and the short words that look like one but end sentences. `counts` has
    every word, in small letters."""
    final: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    before_small: Counter[str] = Counter()
    ends = 0
    for word, following in _DOTTED.findall("\n".join(lines)):
        if not following:
            final[word] += 1
        elif following in starters:
            ends += 1
        else:
            inner[word.lower()] += 1
            if following[0].islower():
                before_small[word.lower()] += 1
    inner_share = (inner.total() + ends + 1) / (inner.total() + ends + final.total() + 2)
    small_share = (sum(line[0].islower() for line in lines) + 1) / (len(lines) + 2)
    longest = max(4, statistics.median(map(len, counts or [""])) * 2 / 3)

    def is_abbreviation(word: str) -> bool:
        at_end = final[word] + final[word.capitalize()]
        evidence = -inner[word] * math.log(inner_share) - before_small[word] * math.log(small_share)
        goes_on = before_small[word] > 0 and small_share < 0.5
        return (
            len(word) <= (LONGEST if goes_on else longest)
            and inner[word] >= 0.6 * counts[word]
            and at_end <= (1 - inner_share) * inner[word] / 3
            and evidence >= EVIDENCE_NEEDED
        )

    abbreviations = [word for word, _ in inner.most_common() if is_abbreviation(word)][:MOST]
    short_words = [
        word
        for word, count in final.most_common()
        if count > inner[word.lower()] and _SHORT.fullmatch(word)
    ]
    return abbreviations, short_words[:MOST]


def word_endings(words: set[str]) -> list[str]:
    """The pairs of small letters in which words end."""
    if len(words) < WORDS_FOR_ENDINGS:
        return []
    return sorted({word[-2:] for word in words if regex.search(r"\p{Ll}\p{Ll}$", word)})
