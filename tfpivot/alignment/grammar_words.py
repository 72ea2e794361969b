"""Grammar words that a gloss lacks because the other language has none, and where they belong."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

FILLINGS = 32  # the commonest runs of grammar words
PRIOR_GAPS = 5.0
EDGE = ""  # the neighbour of a sentence's first and last word

Sentence = list[str]


class GrammarWords:
    def __init__(
        self,
        real: Sequence[Sentence],
        glosses: Sequence[Sentence],
        omissible: Sequence[str],
        form: Callable[[str], str],
    ) -> None:
        """Takes from `real` as many of each omissible word as `glosses` lack, and learns from the
        neighbours of each gap what filled it."""
        wanted, given = (Counter(chain.from_iterable(text)) for text in (real, glosses))
        lacking = {
            word: 1 - given[word] / len(glosses) * len(real) / max(1, wanted[word])
            for word in omissible
        }
        rng = random.Random(0)
        self.bare: list[Sentence] = []
        gaps = []
        for sentence in real:
            kept, filling = [EDGE], []
            for word in (*sentence, EDGE):
                if rng.random() < lacking.get(word, 0):
                    filling.append(word)
                else:
                    gaps.append((kept[-1], tuple(filling), word))
                    kept.append(word)
                    filling = []
            self.bare.append(kept[1:-1])
        common = Counter(filling for _, filling, _ in gaps).most_common(FILLINGS)
        numbers = {filling: n for n, (filling, _) in enumerate(common)}
        self._fillings = [list(map(form, filling)) for filling in numbers]
        self._index = {word: n for n, word in enumerate([EDGE, *wanted])}
        seen = np.array(
            [(self._index[a], self._index[b], numbers[f]) for a, f, b in gaps if f in numbers]
        )
        usual = np.bincount(seen[:, 2]) / len(seen)
        counts = np.tile(PRIOR_GAPS * usual, (2, len(self._index) + 1, 1))
        for side in (0, 1):
            np.add.at(counts[side], (seen[:, side], seen[:, 2]), 1)
        self._after, self._before = np.log(counts / np.sqrt(usual)).astype(np.float32)

    def fill(
        self,
        glosses: Sequence[Sentence],
        fold: Callable[[str], str],
        noise: np.random.Generator | None,
    ) -> list[Sentence]:
        """Each gap gets its likeliest filling, mostly none, or with `noise` a sampled one."""
        stream = [EDGE, *(word for gloss in glosses for word in (*gloss, EDGE))]
        numbers = np.array([self._index.get(fold(word), -1) for word in stream])
        scores = self._after[numbers[:-1]] + self._before[numbers[1:]]
        if noise:
            scores += noise.gumbel(size=scores.shape)
        filled: list[Sentence] = [[]]
        for word, choice in zip(stream[1:], scores.argmax(1).tolist(), strict=True):
            if word != EDGE or filled[-1]:
                filled[-1] += self._fillings[choice]
            if word == EDGE:
                filled.append([])
            else:
                filled[-1].append(word)
        return filled[:-1]
