"""Making a source for a real sentence: by the glosser at first, and then by the network."""

import random
from itertools import pairwise

import numpy as np

from tfpivot.corpus.contents import Direction
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.links import Route
from tfpivot.text.cleaning import normalise
from tfpivot.training.method import Method

# Left alone, two directions learn each other's mistakes with rare words. So the translations
# that stray most from the lexicon are glossed instead: this share of them, if there are no pairs.
FIRST_GLOSSED, LAST_GLOSSED = 0.55, 0.25
HALVING_PAIRS = 500
MOST_STRETCH = 1.6


class Maker:
    def __init__(self, method: Method, lexicons: Lexicons) -> None:
        self._method, self._lexicons = method, lexicons
        trained = method.config.training.init_from
        self._glossing = 0.0 if trained else method.config.recipe.word_by_word_share

    def translates(self, progress: float) -> bool:
        return progress >= self._glossing

    def sources(
        self, texts: list[str], route: Route, progress: float, rng: random.Random
    ) -> list[str]:
        for step in pairwise(route):
            made = self.translations(texts, step, progress)
            rest = [text for n, text in enumerate(texts) if n not in made]
            glosses = iter(self._lexicons.glosser(step).noisy(rest, rng))
            texts = [made.get(n) or next(glosses) for n in range(len(texts))]
        return texts

    def translations(self, texts: list[str], step: Direction, progress: float) -> dict[int, str]:
        """Those of the network's that pass the filter, by their place."""
        if not self.translates(progress):
            return {}
        glosser = self._lexicons.glosser(step)
        made = list(map(normalise, self._method.generator.texts(step, texts)))
        fit = [
            n
            for n in np.flatnonzero(has_usual_length(texts, made)).tolist()
            if not stammers(texts[n], made[n]) and not glosser.loses_something(texts[n], made[n])
        ]
        back = self._lexicons.glosser((step[1], step[0]))

        def strays(n: int) -> float:
            """By the words that it drops and those that it invents."""
            text, translation = texts[n], made[n]
            words = glosser.missing_words(text, translation) + back.missing_words(translation, text)
            return words / len(text) ** 0.5

        fit.sort(key=strays)
        glossed = np.interp(progress, [self._glossing, 1], [FIRST_GLOSSED, LAST_GLOSSED])
        glossed /= 1 + self._method.corpus.parallel.count(step) / HALVING_PAIRS
        return {n: made[n] for n in fit[: round(len(texts) * (1 - glossed))]}


def has_usual_length(texts: list[str], translations: list[str]) -> np.ndarray:
    stretch = np.array([len(b) / len(a) for a, b in zip(texts, translations, strict=True)])
    usual = np.median(stretch)
    return (stretch > usual / MOST_STRETCH) & (stretch < usual * MOST_STRETCH)


def stammers(text: str, translation: str) -> bool:
    """Trained on such translations, the network learns to loop."""

    def repeats(sentence: str) -> int:
        pairs = list(pairwise(sentence.split()))
        return len(pairs) - len(set(pairs)) + 2 * sum(a == b for a, b in pairs)

    return repeats(translation) > repeats(text) + 1
