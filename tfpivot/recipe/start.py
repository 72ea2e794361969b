"""Which tokens translate each other, so that they can start with like vectors."""

from scipy import sparse

from tfpivot.alignment.agreement import Agreement
from tfpivot.corpus.contents import Corpus
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabulary
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.links import Link
from tfpivot.training.method import fixed_sample

PAIRS = 12_000


def token_links(
    link: Link, corpus: Corpus, lexicons: Lexicons, vocabulary: Vocabulary
) -> sparse.csr_matrix:
    """From the dictionary, the true pairs and, where those are few, glossed text."""
    first, second = link.languages
    pairs = fixed_sample(corpus.dictionary.pairs(link.languages), PAIRS)
    pairs = pairs + fixed_sample(corpus.parallel.pairs(link.languages), PAIRS)
    if link.induced:
        there, back = lexicons.glosser((first, second)), lexicons.glosser((second, first))
        pairs += [(t, there.plain(t)) for t in fixed_sample(corpus.unpaired_text(first), PAIRS)]
        pairs += [(back.plain(t), t) for t in fixed_sample(corpus.unpaired_text(second), PAIRS)]
    sources, targets = (
        [row[row > END] for row in vocabulary.ids(side)] for side in zip(*pairs, strict=True)
    )
    return Agreement(sources, targets, (vocabulary.size, vocabulary.size)).mutual()
