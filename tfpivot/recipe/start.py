"""What the network is told before it trains: which tokens translate each other."""

import random

import numpy as np
from scipy import sparse

from tfpivot.alignment.agreement import Agreement
from tfpivot.corpus.contents import Pair
from tfpivot.data.tokens import END
from tfpivot.networks.lexical import LexicalHead
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.links import Link
from tfpivot.training.method import Method, fixed_sample

PAIRS, GLOSSED = 20_000, 12_000
COPYING = 0.3  # the chance that a token stands for itself, if it has no other translation
NATIVE_SHARE = 0.05  # of its frequency where it is commonest, a token is at home in a language


def token_links(links: list[Link], method: Method, lexicons: Lexicons) -> list[Agreement]:
    vocabulary = method.job.vocabularies[links[0].languages[0]]
    found = []
    for link in links:
        sides = zip(*_evidence(link, method, lexicons), strict=True)
        sources, targets = ([row[row > END] for row in vocabulary.ids(side)] for side in sides)
        found.append(Agreement(sources, targets, (vocabulary.size, vocabulary.size)))
    return found


def fill_lexical_head(head: LexicalHead, found: list[Agreement], method: Method) -> None:
    table: sparse.csr_matrix = sum(one.chances() for one in found)
    copying = COPYING * (1 - np.minimum(np.asarray(table.sum(1))[:, 0], 0.9))
    vocabularies, corpus = method.job.vocabularies, method.corpus
    shares = np.zeros((head.size, len(vocabularies.languages)))
    for column, language in enumerate(vocabularies.languages):
        texts = fixed_sample(corpus.training_text(language), PAIRS)
        if texts := texts + fixed_sample(corpus.dictionary.sentences(language), PAIRS):
            ids = vocabularies[language].ids(texts)
            shares[:, column] = np.bincount(ids.ravel(), minlength=head.size) / (ids > 0).sum()
    usage = np.minimum(1, shares / (NATIVE_SHARE * shares.max(1, keepdims=True) + 1e-12))
    # Slots are in no text as it was read, and belong to every language.
    usage[vocabularies[vocabularies.languages[0]].slot_ids()] = 1
    head.fill((table + sparse.diags(copying)).tocsr(), usage)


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
