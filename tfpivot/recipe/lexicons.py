"""A lexicon for each link of the plan, and the tools that work from it."""

import logging
from functools import cache, cached_property, reduce
from itertools import pairwise
from statistics import fmean

import numpy as np

from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import Entries, Lexicon, Side, known_phrases, learn_lexicon
from tfpivot.alignment.paired_lexicon import entries_from_pairs
from tfpivot.alignment.planting import WordAligner
from tfpivot.alignment.profiles import whitened
from tfpivot.alignment.trimming import Trimmer
from tfpivot.alignment.units import Segmenter
from tfpivot.alignment.word_order import WordOrder
from tfpivot.corpus.contents import Direction
from tfpivot.data.examples import NO_PICTURE
from tfpivot.files import write_text
from tfpivot.recipe.plan import Plan
from tfpivot.text.profile import Profile
from tfpivot.training.method import Method, fixed_sample

log = logging.getLogger(__name__)

SENTENCES, PAIRS = 100_000, 30_000  # more barely change a lexicon
MORE_DETAIL = 1.4  # in words a sentence


class Lexicons:
    def __init__(self, method: Method, plan: Plan) -> None:
        self._method, self._corpus, self._plan = method, method.corpus, plan
        self.side, self.glosser = cache(self._side), cache(self._glosser)
        self.aligner, self.trimmer = cache(self._aligner), cache(self._trimmer)

    @cached_property
    def lexicon(self) -> Lexicon:
        folder = self._method.job.folder
        stored = folder.lexicon_cache
        lexicon = Lexicon.read(stored)
        for link in self._plan.links:
            if link.languages in lexicon.entries:
                continue
            log.info("Learning the %s lexicon.", "–".join(link.languages))
            first, second = map(self.side, link.languages)
            known = self._corpus.dictionary.pairs(link.languages)
            pairs = fixed_sample(self._corpus.parallel.pairs(link.languages), PAIRS)
            if link.induced:
                spelling = self._method.config.recipe.spelling
                lexicon.entries |= learn_lexicon((first, second), known, pairs, spelling).entries
            else:
                both = entries_from_pairs((first.segmenter, second.segmenter), pairs, known)
                lexicon.entries |= zip((link.languages, link.languages[::-1]), both, strict=True)
            write_text(folder.lexicon, lexicon.to_tsv())
            write_text(stored, lexicon.to_json())
        return lexicon

    def share_a_script(self, direction: Direction) -> bool:
        """Between two scripts, a name is respelt and not copied."""
        return len({Profile.learn(self.side(one).texts[:1000]).script for one in direction}) == 1

    def says_more(self, direction: Direction) -> bool:
        """Is the target's text far more detailed than the source's? Then it teaches invention."""
        if not self._plan.is_induced(direction):
            return False
        source, target = (
            fmean(len(side.segmenter.units(text)) for text in side.texts[:1000])
            for side in map(self.side, direction)
        )
        return target > MORE_DETAIL * source

    def _glosser(self, direction: Direction) -> Glosser:
        source, target = (self.side(language).segmenter for language in direction)
        known = known_phrases(source, target, self._corpus.dictionary.pairs(direction))
        induced = self._plan.is_induced(direction)
        order = (
            WordOrder(self.side(direction[0]), self.side(direction[1]), self.lexicon)
            if induced
            else None
        )
        return Glosser(source, target, self.lexicon.entries[direction], known, order)

    def _trimmer(self, direction: Direction) -> Trimmer:
        return Trimmer(self.side(direction[0]), self.side(direction[1]), self.lexicon)

    def _aligner(self, direction: Direction) -> WordAligner:
        source, target = (self.side(language).segmenter for language in direction)
        steps = [self.lexicon.entries[step] for step in pairwise(self._plan.routes[direction])]
        return WordAligner(source, target, reduce(_through, steps))

    def _side(self, language: str) -> Side:
        texts = fixed_sample(self._corpus.training_text(language), SENTENCES)
        rows, vectors = self._pictures
        captions = [
            (caption.text, rows[row])
            for caption in self._corpus.captions.get(language, [])
            if (row := self._method.picture_row(caption.image)) in rows
        ]
        pictures = vectors[[row for _, row in captions]]
        return Side(language, Segmenter(texts), texts, [text for text, _ in captions], pictures)

    @cached_property
    def _pictures(self) -> tuple[dict[int, int], np.ndarray]:
        """The captioned pictures' vectors, and where each row of the features is among them."""
        captions = (caption for some in self._corpus.captions.values() for caption in some)
        used = sorted({self._method.picture_row(c.image) for c in captions} - {NO_PICTURE})
        features = self._method.job.features
        if not features or len(used) < 2:
            return {}, np.zeros((0, 1), np.float32)
        return {row: n for n, row in enumerate(used)}, whitened(features.vectors[used])


def _through(first: Entries, second: Entries) -> Entries:
    return {
        word: [(end, p * q) for middle, p in options for end, q in second.get(middle, [])]
        for word, options in first.items()
    }
