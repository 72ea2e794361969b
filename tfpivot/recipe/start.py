"""What the network is told before it trains: which tokens translate each other."""

import random

import numpy as np
import regex
from scipy import sparse

from tfpivot.alignment.agreement import Agreement
from tfpivot.corpus.contents import Pair
from tfpivot.data.tokens import END
from tfpivot.networks.lexical import LexicalTransformer
from tfpivot.networks.network import Network
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.links import Link
from tfpivot.training.method import Method, fixed_sample

PAIRS, GLOSSED = 20_000, 12_000
COPYING = 0.3  # the chance that a token stands for itself, if it has no other translation


def start_network(network: Network, links: list[Link], method: Method, lexicons: Lexicons) -> None:
    vocabulary = method.job.vocabularies[links[0].languages[0]]
    found = []
    for link in links:
        sides = zip(*_evidence(link, method, lexicons), strict=True)
        sources, targets = ([row[row > END] for row in vocabulary.ids(side)] for side in sides)
        found.append(Agreement(sources, targets, (vocabulary.size, vocabulary.size)))
    network.start_from_links(sum(one.mutual() for one in found), method.config.seed)
    if isinstance(network, LexicalTransformer):
        table: sparse.csr_matrix = sum(one.chances() for one in found)
        # What is left of a token's chances goes to itself, unless its letters would be foreign.
        copying = COPYING * (1 - np.minimum(np.asarray(table.sum(1))[:, 0], 0.9))
        if not all(lexicons.share_a_script(d) for d in method.config.directions):
            copying[[bool(regex.search(r"\p{L}", piece)) for piece in vocabulary.pieces()]] = 0
            table.setdiag(0)
        network.head.fill((table + sparse.diags(copying)).tocsr())


def _evidence(link: Link, method: Method, lexicons: Lexicons) -> list[Pair]:
    """The dictionary, the true pairs and, where those are few, glossed text."""
    corpus, (first, second) = method.corpus, link.languages
    pairs = fixed_sample(corpus.dictionary.pairs(link.languages), PAIRS)
    pairs = pairs + fixed_sample(corpus.parallel.pairs(link.languages), PAIRS)
    if link.induced:
        there, back = (fixed_sample(corpus.unpaired_text(one), GLOSSED) for one in link.languages)
        rng = random.Random(0)
        pairs += zip(there, lexicons.glosser((first, second)).noisy(there, rng), strict=True)
        pairs += zip(lexicons.glosser((second, first)).noisy(back, rng), back, strict=True)
        rng.shuffle(pairs)  # the aligner may leave out the last
    return pairs
