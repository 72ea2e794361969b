"""A gloss, put into the order of the language that it imitates, with the grammar words it lacks."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from tfpivot.alignment.brackets import best_orders
from tfpivot.alignment.grammar_words import GrammarWords
from tfpivot.alignment.lexicon import Lexicon, Side, is_grammar, sampled_gloss

LEARNED_SENTENCES = 30_000
KNOWN_WORDS = 2000
FARTHEST = 8  # words farther apart say nothing of each other's order
LONGEST = 32  # a longer sentence is ordered piece by piece
BATCH = 512
CONTRAST = 0.3
SAME_ORDER, NEIGHBOURS, SAME_NEIGHBOURS = 3.0, 1.0, 4.0
NOISE = 0.3
PRIOR_MEETINGS, PRIOR_PLACES, PRIOR_FOLLOWS = 3.0, 10.0, 0.5

Sentence = list[str]


class WordOrder:
    """Compares real text of `target` with glosses of `source`, which have the same words in the
    other language's order. Two words change places where the languages disagree about them."""

    def __init__(self, source: Side, target: Side, lexicon: Lexicon) -> None:
        rng = random.Random(0)
        self._fold = target.segmenter.fold
        real, foreign = (
            [
                side.segmenter.units(text)
                for text in side.texts[:: len(side.texts) // LEARNED_SENTENCES + 1]
            ]
            for side in (target, source)
        )
        entries = lexicon.entries[source.language, target.language]
        glosses = [sampled_gloss(units, entries, rng) for units in foreign]
        back = lexicon.entries[target.language, source.language]
        omissible = [word for word, options in back.items() if is_grammar(options)]
        self._grammar = GrammarWords(real, glosses, omissible, target.segmenter.form)
        bare = self._grammar.bare
        common = Counter(chain.from_iterable(bare)).most_common(KNOWN_WORDS)
        self._index = {word: n for n, (word, _) in enumerate(common)}

        own, glossed = (
            [self._numbers(s[: before_final_mark(s)]) for s in text] for text in (bare, glosses)
        )
        size = len(common) + 1
        own_order, own_meetings = _precedence(own, size)
        glossed_order, glossed_meetings = _precedence(glossed, size)
        weights = np.minimum(own_meetings, glossed_meetings) ** 0.25
        self.agreement = _cosine(weights * own_order, weights * glossed_order)
        """From 1, where the languages order words alike, to -1, where one reverses the other."""
        self._swap_gain = CONTRAST * glossed_order - own_order - SAME_ORDER * self.agreement**3
        self._fluency = _fluency(own, size)

    def arrange(
        self, glosses: Sequence[Sentence], rng: random.Random | None = None
    ) -> list[Sentence]:
        """A gloss is a list of translations, each a word or a phrase that stays whole. With `rng`
        the result varies. Many glosses at once are far quicker than one at a time."""
        noise = np.random.default_rng(rng.getrandbits(64)) if rng else None
        arranged = [[word for word in gloss if word] for gloss in glosses]
        pieces = defaultdict(list)
        for words in arranged:
            end = before_final_mark(words)
            for start in range(0, end - 1, LONGEST):
                pieces[min(LONGEST, end - start)].append((words, start))
        for length, places in pieces.items():
            for at in range(0, len(places), BATCH):
                batch = places[at : at + BATCH]
                numbers = [self._numbers(words[n : n + length]) for words, n in batch]
                for (words, n), order in zip(
                    batch, self._orders(np.array(numbers), noise), strict=True
                ):
                    words[n : n + length] = [words[n + place] for place in order]
        return self._grammar.fill(arranged, self._fold, noise)

    def _numbers(self, words: Sentence) -> list[int]:
        unknown = len(self._index)
        return [self._index.get(self._fold(word), unknown) for word in words]

    def _orders(self, numbers: np.ndarray, noise: np.random.Generator | None) -> list[list[int]]:
        cells = numbers[:, :, None], numbers[:, None, :]
        places = np.arange(numbers.shape[1])
        steps = places - places[:, None]
        gains = self._swap_gain[cells] / np.sqrt(np.abs(steps).clip(1))
        alike = SAME_NEIGHBOURS * self.agreement**3
        joins = self._fluency[cells]
        joins[:, steps == 1] += max(0, NEIGHBOURS + alike)
        joins[:, steps == -1] += max(0, -alike)
        if noise:
            joins += noise.normal(0, NOISE, joins.shape)
        return best_orders(gains, joins)


def before_final_mark(words: Sentence) -> int:
    """How many of `words` may move."""
    return len(words) - 1 if words and not any(map(str.isalnum, words[-1])) else len(words)


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _meetings(sentences: list[list[int]], size: int, gaps: range) -> np.ndarray:
    """How often one word comes so many places before another."""
    words = np.fromiter(chain.from_iterable(sentences), np.int64)
    owners = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    keys = [(words[:-gap] * size + words[gap:])[owners[:-gap] == owners[gap:]] for gap in gaps]
    return (
        np.bincount(np.concatenate(keys), minlength=size**2).reshape(size, size).astype(np.float32)
    )


def _precedence(sentences: list[list[int]], size: int) -> tuple[np.ndarray, np.ndarray]:
    """The log odds that one word comes before another, and how often the two meet. Words that
    seldom meet go by how early each tends to come."""
    before = _meetings(sentences, size, range(1, FARTHEST + 1))
    early = np.log((before.sum(1) + PRIOR_PLACES) / (before.sum(0) + PRIOR_PLACES))
    expected = PRIOR_MEETINGS / (1 + np.exp(early - early[:, None]))
    logs = np.log(before + expected)
    return logs - logs.T, before + before.T


def _fluency(sentences: list[list[int]], size: int) -> np.ndarray:
    """How much likelier than chance one word directly follows another, as a logarithm."""
    follows = _meetings(sentences, size, range(1, 2))
    expected = np.outer(follows.sum(1), follows.sum(0)) / max(1, follows.sum())
    fluency = np.log((follows + PRIOR_FOLLOWS) / (expected + PRIOR_FOLLOWS))
    fluency[-1] = fluency[:, -1] = 0
    return fluency
