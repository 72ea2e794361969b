"""Two measures of a translation that need no reference. Each is 100 where nothing is lost."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import regex
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from tfpivot.alignment.profiles import whitened
from tfpivot.alignment.unspaced import UNSPACED
from tfpivot.corpus.contents import Caption, Corpus, Direction
from tfpivot.corpus.image_features import ImageFeatures

STEM_LETTERS = 6
FEWEST_CAPTIONS, MOST_CAPTIONS = 50, 20_000
PICTURE_COMPONENTS = 64
RIDGE, RIDGE_STEPS = 2.0, 15
LEAST_FIT = 0.1  # real captions that fit their pictures less are no yardstick

_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_TWO_SIGNS = regex.compile(rf"[{UNSPACED}]{{2}}")


def words_returned(sources: Sequence[str], round_trips: Sequence[str]) -> float:
    """The F-score of the words that came back: lost and invented ones both lower it. Unlike chrF,
    it is about as strict in every script."""
    sent, returned = ([Counter(_words(text)) for text in texts] for texts in (sources, round_trips))
    shared = sum((a & b).total() for a, b in zip(sent, returned, strict=True))
    return 200 * shared / max(1, sum(words.total() for words in sent + returned))


class PictureCheck:
    """Whether translations still describe the held-out pictures of their sources. A picture is
    guessed from a text by a regression on its language's real captions, which owes nothing to the
    model or its lexicon: two directions that agree on a wrong word cannot fool it."""

    def __init__(self, corpus: Corpus, features: ImageFeatures) -> None:
        self._corpus, self._features = corpus, features
        self._guesser = cache(self._learn_guesser)

    def match(
        self, direction: Direction, sources: Sequence[str], translations: Sequence[str]
    ) -> float | None:
        """The translations' fit, as a percentage of what can be expected: they say no more than
        their sources, and need be no clearer than real captions. None with too few pictures."""
        source, target = direction
        held_out, real = (_pictured(self._corpus.dev_captions, language) for language in direction)
        picture_of = {caption.text: caption.image for caption in held_out}
        rows = [row for row in zip(sources, translations, strict=True) if row[0] in picture_of]
        taught = (_pictured(self._corpus.captions, language) for language in direction)
        if min(len(rows), len(real), *map(len, taught)) < FEWEST_CAPTIONS:
            return None
        originals = [Caption(picture_of[text], text) for text, _ in rows]
        translated = [Caption(picture_of[text], translation) for text, translation in rows]
        with threadpool_limits(1):  # on busy cores, threads make these small sums far slower
            expected = min(self._fit(source, originals), self._fit(target, real))
            fit = self._fit(target, translated)
        return 100 * fit / expected if expected >= LEAST_FIT else None

    def _fit(self, language: str, captions: list[Caption]) -> float:
        """The mean cosine of each picture and its guess."""
        guesses = self._guesser(language).predict([caption.text for caption in captions])
        return float((normalize(guesses) * self._pictures(captions)).sum(1).mean())

    def _learn_guesser(self, language: str) -> Pipeline:
        captions = _pictured(self._corpus.captions, language)
        return make_pipeline(
            # With the empty word, captions that are all punctuation still have a vocabulary.
            TfidfVectorizer(analyzer=lambda text: ["", *_words(text)], binary=True),
            Ridge(RIDGE, solver="sparse_cg", max_iter=RIDGE_STEPS),
        ).fit([caption.text for caption in captions], self._pictures(captions))

    def _pictures(self, captions: list[Caption]) -> np.ndarray:
        return np.array([self._vectors[caption.image] for caption in captions])

    @cached_property
    def _vectors(self) -> dict[str | None, np.ndarray]:
        used = {
            caption.image
            for captions in (self._corpus.captions, self._corpus.dev_captions)
            for language in captions
            for caption in _pictured(captions, language)
        }
        rows = {name: row for row, name in enumerate(self._features.names) if name in used}
        vectors = whitened(self._features.vectors[list(rows.values())])[:, :PICTURE_COMPONENTS]
        return dict(zip(rows, normalize(vectors), strict=True))


def _pictured(captions: dict[str, list[Caption]], language: str) -> list[Caption]:
    """Evenly thinned where there are very many."""
    found = [caption for caption in captions.get(language, []) if caption.image]
    return found[:: 1 + len(found) // MOST_CAPTIONS]


def _words(text: str) -> list[str]:
    """Rough stems or, in a script without spaces, single signs and pairs of them."""
    stems = [word[:STEM_LETTERS] for word in _WORD.findall(text.casefold())]
    return stems + _TWO_SIGNS.findall(text, overlapped=True)
