"""Which tokens translate each other, so that they can start with like vectors."""

import random

from tfpivot.alignment.agreement import Agreement
from tfpivot.corpus.contents import Corpus
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabulary
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.links import Link
from tfpivot.training.method import fixed_sample

PAIRS, GLOSSED = 20_000, 12_000


def token_links(
    link: Link, corpus: Corpus, lexicons: Lexicons, vocabulary: Vocabulary
) -> Agreement:
    """From the dictionary, the true pairs and, where those are few, glossed text."""
    first, second = link.languages
    pairs = fixed_sample(corpus.dictionary.pairs(link.languages), PAIRS)
    pairs = pairs + fixed_sample(corpus.parallel.pairs(link.languages), PAIRS)
    if link.induced:
        for direction, order in (((first, second), 1), ((second, first), -1)):
            texts = fixed_sample(corpus.unpaired_text(direction[0]), GLOSSED)
            glosses = lexicons.glosser(direction).noisy(texts, random.Random(0))
            pairs += [pair[::order] for pair in zip(texts, glosses, strict=True)]
    sources, targets = (
        [row[row > END] for row in vocabulary.ids(side)] for side in zip(*pairs, strict=True)
    )
    return Agreement(sources, targets, (vocabulary.size, vocabulary.size))
