"""Words in text without spaces, found by branching entropy (Magistry and Sagot 2012): inside a
word the next letter is easy to guess, and at its end it is not."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LEARNED_SIGNS = 250_000
# An ideograph says about as much as three or four letters.
LONGEST_WORD, IDEOGRAPH_LENGTH = 10, 4
RECOUNTS = 2
COHESION = 100.0
COMMON_HEAD = 5  # a word is split if one part is so many times commoner, as in "black-dog"
LEAST_MEETINGS, INSEPARABLE = 4, 0.3

Signs = tuple[str, ...]

_IDEOGRAPH = regex.compile(r"\p{Han}")
# A letter with its marks, with a vowel written before it, or with the letter stacked under it.
_SIGN = regex.compile(r"\p{Logical_Order_Exception}?\X")


class WordFinder:
    def __init__(self, runs: Iterable[str]) -> None:
        """`runs` are distinct stretches of letters. Repeats would look like long words."""
        sample, size = [], 0
        for run in runs:
            sample.append(tuple(_SIGN.findall(run)))
            size += len(sample[-1])
            if size > LEARNED_SIGNS:
                break
        ends = _entropy_rises(sample)
        starts = _entropy_rises([signs[::-1] for signs in sample])
        autonomy = {word: rise + starts[word[::-1]] for word, rise in ends.items()}
        self._use({"".join(word): score * len(word) for word, score in autonomy.items()}, -1.0)
        for _ in range(RECOUNTS if sample else 0):
            self._recount([self._cut(signs) for signs in sample])

    def cut(self, run: str) -> list[str]:
        return self._cut(_SIGN.findall(run))

    def _use(self, scores: dict[str, float], unseen: float) -> None:
        self._scores, self._unseen = scores, unseen
        self._beginnings = {word[:end] for word in scores for end in range(1, len(word))}

    def _recount(self, runs: list[list[str]]) -> None:
        """Entropy glues grammar to common words. So a word now stays whole only if it is far
        commoner than its parts would be together by chance, and neighbours that are seldom
        apart may become one."""
        counts = Counter(chain.from_iterable(runs))
        pairs = Counter(chain.from_iterable(map(pairwise, runs)))
        total = counts.total()
        counts += {
            a + b: n
            for (a, b), n in pairs.items()
            if n >= LEAST_MEETINGS and n * n > INSEPARABLE * counts[a] * counts[b]
        }
        for word in sorted(counts, key=len, reverse=True):
            count = counts[word]
            for a, b in ((word[:cut], word[cut:]) for cut in range(1, len(word))):
                rarer, commoner = sorted((counts[a], counts[b]))
                by_chance = rarer > count / 2 and count * total < COHESION * rarer * commoner
                if by_chance or (rarer >= LEAST_MEETINGS and commoner > COMMON_HEAD * count):
                    counts.update({a: count, b: count})
                    del counts[word]
                    break
        self._use({word: math.log(n / total) for word, n in counts.items()}, -math.log(total))

    def _cut(self, signs: Sequence[str]) -> list[str]:
        """The words whose scores have the greatest sum."""
        best, starts = [0.0] + [-math.inf] * len(signs), [0] * (len(signs) + 1)
        for start, word in enumerate(signs):
            end, score = start + 1, self._scores.get(word, self._unseen)
            while True:
                if best[start] + score > best[end]:
                    best[end], starts[end] = best[start] + score, start
                if end == len(signs) or word not in self._beginnings:
                    break
                word, end = word + signs[end], end + 1
                score = self._scores.get(word, -math.inf)
        words, end = [], len(signs)
        while end:
            words.append("".join(signs[starts[end] : end]))
            end = starts[end]
        return words[::-1]


def _entropy_rises(runs: list[Signs]) -> dict[Signs, float]:
    """For each string seen twice, how much less sure the next sign is than its own last one was,
    against the mean for strings of its length."""
    rises: dict[Signs, float] = {}
    places = [(run, start) for run in runs for start in range(len(run))]
    entropies: dict[Signs, float] = {(): 0.0}
    for length in range(1, LONGEST_WORD + 1):
        followers: dict[Signs, list[int]] = defaultdict(list)
        for gram, count in Counter(run[at : at + length + 1] for run, at in places).items():
            # The end of a run counts as a new follower each time.
            followers[gram[:length]] += [count] if len(gram) > length else [1] * count
        level = {
            word: _entropy(counts)
            for word, counts in followers.items()
            if sum(counts) > 1 and _length(word) <= LONGEST_WORD
        }
        if not level:
            break
        change = {word: entropy - entropies[word[:-1]] for word, entropy in level.items()}
        mean = sum(change.values()) / len(change)
        rises |= {word: rise - mean for word, rise in change.items()}
        entropies = level
        places = [
            (run, at)
            for run, at in places
            if at + length < len(run) and run[at : at + length] in level
        ]
    return rises


def _length(word: Signs) -> int:
    return sum(IDEOGRAPH_LENGTH if _IDEOGRAPH.match(sign) else 1 for sign in word)


def _entropy(counts: list[int]) -> float:
    total = sum(counts)
    return math.log(total) - sum(count * math.log(count) for count in counts) / total
