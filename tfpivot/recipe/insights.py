"""What a run shows of an induced lexicon: sample words, their photos, and the space of looks."""

from pathlib import Path

import numpy as np

from tfpivot.alignment.lexicon import Side
from tfpivot.alignment.profiles import Profiles
from tfpivot.corpus.contents import signature_name
from tfpivot.data.examples import NO_PICTURE
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.plan import Plan
from tfpivot.scoring.findings import GroundedWord, SharedSpace
from tfpivot.scoring.metrics import score
from tfpivot.training.method import Insights, Method

PLOTTED_WORDS = 250
SAMPLE_WORDS = 8
PHOTOS = 3


def lexicon_insights(method: Method, plan: Plan, lexicons: Lexicons) -> Insights:
    induced = [link.languages for link in plan.links if link.induced]
    if not induced:
        return Insights()
    insights, lexicon = Insights(metrics={"word_by_word": {}}), lexicons.lexicon
    for direction in filter(lexicon.entries.__contains__, method.config.directions):
        if pairs := method.corpus.test.pairs(direction):
            hypotheses = [lexicons.glosser(direction).plain(source) for source, _ in pairs]
            scores = score(hypotheses, [reference for _, reference in pairs], direction[1])
            insights.metrics["word_by_word"][signature_name(direction)] = scores

    sides = [lexicons.side(language) for language in induced[0]]
    vectors: list[np.ndarray] = []
    kinds: list[str] = []
    labels: list[str] = []
    for side, other in (sides, sides[::-1]):
        direction = (side.language, other.language)
        words = list(lexicon.entries[direction])
        captions = [side.segmenter.units(text) for text in side.pictured]
        looks = {}
        if captions:
            profiles = Profiles(captions, captions, side.pictures)
            looks = dict(zip(profiles.words[:PLOTTED_WORDS], profiles.looks, strict=False))
            vectors += looks.values()
            kinds += [side.language] * len(looks)
            labels += looks
        # The very commonest words are grammar; those after them can be pictured.
        candidates = [
            word for word in words[min(30, len(words) // 4) : PLOTTED_WORDS] if len(word) > 1
        ]
        for word in candidates[:: max(1, len(candidates) // SAMPLE_WORDS)][:SAMPLE_WORDS]:
            photos = _photos(method, side, captions, word, looks[word]) if word in looks else []
            insights.words.append(
                GroundedWord(direction, word, lexicon.entries[direction][word][:3], photos)
            )
    if vectors:
        insights.space = SharedSpace(np.array(vectors), kinds, labels)
    return insights


def _photos(
    method: Method, side: Side, captions: list[list[str]], word: str, look: np.ndarray
) -> list[Path]:
    """Of the photos whose captions hold the word, those that look most like it."""
    folder = method.config.data.images
    if not folder or not folder.is_dir():
        return []
    names = [
        str(c.image)
        for c in method.corpus.captions[side.language]
        if method.picture_row(c.image) != NO_PICTURE
    ]
    holding = [n for n, units in enumerate(captions) if word in units]
    ranked = sorted(holding, key=lambda n: -float(side.pictures[n] @ look))
    return [folder / name for name in dict.fromkeys(names[n] for n in ranked)][:PHOTOS]
