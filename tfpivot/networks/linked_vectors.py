"""Token vectors that start near those of their translations. A rare word has too few sightings to
find its partner by gradient descent."""

import numpy as np
from keras.utils import normalize
from scipy import sparse

MEANING, OWN = 0.9, 0.3
SPREADING_ROUNDS, PULL, WEAK_LINK = 3, 1.5, 0.02


def vectors_from_links(initial: np.ndarray, links: sparse.csr_matrix) -> np.ndarray:
    """Linked tokens draw each other's random vectors together, through a third language too."""
    pull = PULL * _shares(links + links.T)
    meanings = own = normalize(initial)
    for _ in range(SPREADING_ROUNDS):
        meanings = normalize(meanings + pull @ meanings)
        meanings = normalize(meanings - meanings.mean(0))
    return normalize(MEANING * meanings + OWN * own)


def vectors_from_partners(
    initial: np.ndarray, links: sparse.csr_matrix, partners: np.ndarray
) -> np.ndarray:
    """Where each language has a table of its own: a token starts near those it is linked to."""
    return normalize(MEANING * normalize(_shares(links) @ partners) + OWN * normalize(initial))


def _shares(links: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.diags(1 / (np.asarray(links.sum(1)).ravel() + WEAK_LINK)) @ links
