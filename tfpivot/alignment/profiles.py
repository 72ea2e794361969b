"""What one language's text and pictures say about each of its words."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from tfpivot.alignment.relatives import Relatives

MOST_WORDS = 20_000
CONTEXT_WORDS = 5000  # only the commonest count as context, which bounds the tables
PICTURE_COMPONENTS = 256
EMBEDDING_WIDTH = 250
RIDGE, RIDGE_STEPS = 50.0, 8
HALF_TRUSTED_PICTURES = 6.0
# The next word, the one before, two on, two back, and the rest of the sentence.
VIEW_WEIGHTS = (1.0, 1.0, 0.7, 0.7, 2.0)
RELATIVE_SIMILARITY = 0.45
BORROWED_SIGHTINGS = 15.0


def whitened(pictures: np.ndarray) -> np.ndarray:
    """Centred, half whitened and of unit length, so that no one kind of scene dominates."""
    pca = PCA(min(PICTURE_COMPONENTS, *pictures.shape), svd_solver="covariance_eigh")
    return normalize(pca.fit_transform(pictures) / (pca.explained_variance_ + 1e-8) ** 0.25)


def distinct_pictures(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each picture once, and for each row of `pictures` its number among those."""
    seen: dict[bytes, int] = {}
    numbers = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in pictures])
    return pictures[np.unique(numbers, return_index=True)[1]], numbers


class Profiles:
    """Words are numbered by falling count. A word seen once says too little to be matched."""

    def __init__(
        self, sentences: Sequence[list[str]], pictured: Sequence[list[str]], pictures: np.ndarray
    ) -> None:
        counts = Counter(chain.from_iterable(sentences))
        common = counts.most_common(MOST_WORDS)
        common = [entry for entry in common if entry[1] > 1] or common
        self.words = [word for word, _ in common]
        self.counts = np.array([count for _, count in common], np.float32)
        self.sentence_count = len(sentences)
        self.rates = self.counts / self.sentence_count  # uses a sentence
        self.index = {word: n for n, word in enumerate(self.words)}
        self.is_mark = np.array([not any(map(str.isalnum, word)) for word in self.words])
        self.relatives = Relatives(self.words, list(counts))
        pooling = self._pooling()
        self._views = [pooling @ view for view in self._count_contexts(sentences)]
        self.looks = np.zeros((len(self.words), pictures.shape[1]), np.float32)
        self.visibility = np.ones(len(self.words))  # how far a word moves its picture's vector
        if len(pictured):
            self._learn_looks(pictured, pictures, pooling)

    def contexts(self, classes: np.ndarray, class_count: int) -> sparse.csr_matrix:
        """Each word's PPMI with classes of words. `classes` has one per word, or -1 for none."""
        known = np.flatnonzero(classes[:CONTEXT_WORDS] >= 0)
        # The sentence boundary is a class of its own.
        rows, columns = np.append(known, len(self.words)), np.append(classes[known], class_count)
        shape = (len(self.words) + 1, class_count + 1)
        merge = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
        views = [
            normalize(_ppmi(view @ merge)) * w
            for view, w in zip(self._views, VIEW_WEIGHTS, strict=True)
        ]
        return normalize(sparse.hstack(views, format="csr"))

    @cached_property
    def embedding(self) -> np.ndarray:
        """Contexts in the language's own words, made dense."""
        contexts = self.contexts(np.arange(len(self.words)), len(self.words))
        left, values, _ = randomized_svd(
            contexts, min(EMBEDDING_WIDTH, len(self.words)), n_iter=2, random_state=0
        )
        vectors = normalize(left * values**0.5)
        return normalize(vectors - vectors.mean(0))

    def _pooling(self) -> sparse.csr_matrix:
        """A word borrows a few sightings from each of its relatives."""
        alike = self.relatives.likeness(self.words).tocoo()
        kept = (alike.data > RELATIVE_SIMILARITY) & (alike.row != alike.col)
        rows, columns = alike.row[kept], alike.col[kept]
        shares = np.minimum(1, BORROWED_SIGHTINGS / self.counts[columns]) * alike.data[kept]
        borrowed = sparse.csr_matrix((shares, (rows, columns)), alike.shape)
        return borrowed + sparse.eye(len(self.words), dtype=np.float32)

    def _bags(self, sentences: Sequence[list[str]]) -> sparse.csr_matrix:
        counter = CountVectorizer(
            analyzer=list, vocabulary=self.index, binary=True, dtype=np.float32
        )
        return counter.transform(sentences)

    def _count_contexts(self, sentences: Sequence[list[str]]) -> list[sparse.csr_matrix]:
        size = len(self.words)
        boundary, other = size, size + 1
        stream = np.fromiter(
            (
                n
                for s in sentences
                for n in (boundary, *(self.index.get(u, other) for u in s), boundary)
            ),
            np.int32,
        )
        views = []
        for gap in (1, 2):
            ones = np.ones(len(stream) - gap, np.float32)
            pairs = sparse.csr_matrix((ones, (stream[:-gap], stream[gap:])), (size + 2, size + 2))
            views += [pairs[:size, : size + 1], pairs.T.tocsr()[:size, : size + 1]]
        bags = self._bags(sentences)
        together = (bags.T @ bags[:, :CONTEXT_WORDS]).tocsr()
        together.setdiag(0)
        together.eliminate_zeros()
        together.resize(size, size + 1)
        return [*views, together]

    def _learn_looks(
        self, pictured: Sequence[list[str]], pictures: np.ndarray, pooling: sparse.csr_matrix
    ) -> None:
        """What each word looks like: its row in a ridge regression of pictures on captions,
        shortened if it has few pictures."""
        bags = self._bags(pictured)
        sightings = pooling @ np.asarray(bags.sum(0))[0]
        trust = np.sqrt(sightings / (sightings + HALF_TRUSTED_PICTURES))
        distinct, numbers = distinct_pictures(pictures)
        captions = sparse.csr_matrix(
            (np.ones(len(numbers), np.float32), (numbers, range(len(numbers))))
        )
        # A word that several captions of a picture use is more surely in it.
        effects = _ridge((normalize(captions, "l1") @ bags).sqrt(), distinct)
        self.visibility = np.linalg.norm(effects, axis=1) + 1e-6
        self.looks = (normalize(pooling @ effects) * trust[:, None]).astype(np.float32)


def _ppmi(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    table = counts.tocoo()
    rows, columns = np.asarray(counts.sum(1))[:, 0], np.asarray(counts.sum(0))[0] ** 0.75
    pmi = np.log(table.data / rows[table.row] / columns[table.col] * columns.sum())
    kept = pmi > 0
    damped = (pmi * table.data / (table.data + 0.5))[kept]
    return sparse.csr_matrix((damped, (table.row[kept], table.col[kept])), counts.shape)


def _ridge(
    bags: sparse.csr_matrix, targets: np.ndarray, iterations: int = RIDGE_STEPS
) -> np.ndarray:
    """Conjugate gradients on all columns at once. A direct solver would need words × words."""
    mean = np.asarray(bags.mean(0)).T
    scale = np.asarray(bags.sum(0)).T + RIDGE
    residual = bags.T @ (targets - targets.mean(0))
    solution, direction, last = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
    for _ in range(iterations):
        size = (residual * residual / scale).sum(0) + 1e-20
        direction, last = residual / scale + size / last * direction, size
        moved = bags.T @ (bags @ direction - mean.T @ direction) + RIDGE * direction
        step = size / ((direction * moved).sum(0) + 1e-20)
        solution += step * direction
        residual -= step * moved
    return solution
