"""A lexicon from true pairs and a dictionary, for languages with enough pairs or no plain text."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tfpivot.alignment.agreement import Agreement
from tfpivot.alignment.lexicon import NOTHING, Entries, known_phrases
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Pair

CHOICES, LEAST_SHARE_OF_BEST = 4, 0.1
SURE_SHARE = 0.2  # a word that is linked less often than this is left out in proportion


def entries_from_pairs(
    segmenters: tuple[Segmenter, Segmenter], parallel: Sequence[Pair], known: Sequence[Pair]
) -> tuple[Entries, Entries]:
    """Forwards and backwards. Both kinds of pair are in the order of `segmenters`."""
    words, sentences = [], []
    for side, segmenter in enumerate(segmenters):
        units = [segmenter.units(pair[side]) for pair in parallel]
        words.append([word for word, _ in Counter(u for s in units for u in s).most_common()])
        index = {word: n for n, word in enumerate(words[side])}
        sentences.append([[index[unit] for unit in sentence] for sentence in units])
    found = Agreement(sentences[0], sentences[1], (len(words[0]), len(words[1])))
    phrases = known_phrases(*segmenters, known)
    return (
        _entries(words[0], words[1], found.links, found.counts[0]) | _given(phrases),
        _entries(words[1], words[0], found.links.T.tocsr(), found.counts[1])
        | _given([(b, a) for a, b in phrases]),
    )


def _entries(
    own: list[str], other: list[str], links: sparse.csr_matrix, counts: np.ndarray
) -> Entries:
    entries: Entries = {}
    is_word = np.array([unit[0].isalnum() for unit in other], bool)
    for n, word in enumerate(own):
        row = slice(*links.indptr[n : n + 2])
        partners = links.indices[row]
        # A full stop is in every sentence, and so seems to translate any word that is too.
        sightings = np.where(is_word[partners] == word[0].isalnum(), links.data[row], 0)
        if not sightings.any():
            continue
        best = np.argsort(-sightings, kind="stable")[:CHOICES]
        best = best[sightings[best] >= LEAST_SHARE_OF_BEST * sightings[best[0]]]
        translated = min(1.0, float(sightings.sum() / counts[n] / SURE_SHARE))
        shares = (translated * sightings[best] / sightings[best].sum()).tolist()
        options = [(other[m], share) for m, share in zip(partners[best], shares, strict=True)]
        if translated < 1:
            options.append((NOTHING, 1 - translated))
        entries[word] = sorted(options, key=lambda option: -option[1])
    return entries


def _given(phrases: list[Pair]) -> Entries:
    given = defaultdict(list)
    for phrase, translation in dict.fromkeys(phrases):
        given[phrase].append(translation)
    return {phrase: [(t, 1 / len(options)) for t in options] for phrase, options in given.items()}
