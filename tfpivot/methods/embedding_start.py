"""Starting the token table from a lexicon, so that translating begins as little more than copying.
A rare word has too few sightings to find its partner by gradient descent."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tfpivot.alignment.lexicon import Lexicon
from tfpivot.alignment.units import Segmenter
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabulary
from tfpivot.networks.linked_vectors import MEANING, OWN

LANGUAGE = 0.3


def vectors_from_lexicon(
    initial: np.ndarray,
    lexicon: Lexicon,
    segmenters: dict[str, Segmenter],
    vocabulary: Vocabulary,
    seed: int,
) -> np.ndarray:
    """Each word pair has a random vector, and a token takes those of the pairs it helps to spell.
    One more direction tells the two languages apart."""
    first, second = segmenters
    mass: dict[tuple[str, str], float] = {}
    for (source, _), entries in lexicon.entries.items():
        for word, translations in entries.items():
            for translation, share in translations:
                pair = (word, translation) if source == first else (translation, word)
                if translation:
                    mass[pair] = mass.get(pair, 0) + share * max(1, segmenters[source].count(word))

    def uses(side: int, language: str) -> sparse.csr_matrix:
        ids = vocabulary.ids([segmenters[language].form(pair[side]) for pair in mass])
        pairs, places = np.nonzero(ids > END)
        weights = np.fromiter(mass.values(), np.float32)[pairs]
        return sparse.csr_matrix((weights, (ids[pairs, places], pairs)), (len(initial), len(mass)))

    rng = np.random.default_rng(seed)
    in_first, in_second = uses(0, first), uses(1, second)
    both = in_first + in_second
    meanings = normalize(both @ rng.normal(size=(len(mass), initial.shape[1])))
    leaning = np.asarray((in_first - in_second).sum(1) / (both.sum(1) + 1e-9))
    language = leaning * normalize(rng.normal(size=(1, initial.shape[1])))
    return normalize(MEANING * meanings + LANGUAGE * language + OWN * normalize(initial))
