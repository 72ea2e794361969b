"""Which tokens of a joint vocabulary translate each other, by IBM Model 1 in both directions."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfpivot.corpus.contents import Direction
from tfpivot.data.tokens import END, PAD

CHOICES = 4
SURE_STRENGTH = 0.05  # a token with weaker links is left out in proportion
DROPPED = 0.05
SHUFFLE_REACH = 2.5


class _Choices(NamedTuple):
    tokens: np.ndarray  # [vocabulary, CHOICES]
    cumulative: np.ndarray  # [vocabulary, CHOICES], rising to one
    kept: np.ndarray  # [vocabulary]: the chance that the token is translated at all


class TokenLinks:
    def __init__(self, tables: dict[Direction, sparse.csr_matrix]) -> None:
        """Each table is t(target | source), square, and comes with its reverse."""
        self._choices = {
            (a, b): _strongest(table.multiply(tables[b, a].T.sqrt()).tocsr())
            for (a, b), table in tables.items()
        }

    def token_by_token(
        self, direction: Direction, ids: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A sampled, slightly shuffled translation. A token with no link is copied."""
        if direction not in self._choices:
            source, target = direction
            (bridge,) = (b for a, b in self._choices if a == source)
            halfway = self.token_by_token((source, bridge), ids, rng)
            return self.token_by_token((bridge, target), halfway, rng)
        choices = self._choices[direction]
        drawn = (rng.random(ids.shape)[..., None] > choices.cumulative[ids][..., :-1]).sum(-1)
        made = choices.tokens[ids, drawn]
        kept = (ids > END) & (made > END) & (rng.random(ids.shape) < choices.kept[ids])
        places = np.arange(ids.shape[1]) + SHUFFLE_REACH * rng.random(ids.shape)
        order = np.argsort(np.where(kept, places, np.inf), 1)
        made = np.take_along_axis(np.where(kept, made, PAD), order, 1)
        made[np.arange(len(made)), kept.sum(1)] = END
        return made


def _strongest(links: sparse.csr_matrix) -> _Choices:
    size = links.shape[0]
    tokens = np.repeat(np.arange(size, dtype=np.int32)[:, None], CHOICES, 1)
    strengths = np.zeros((size, CHOICES))
    for token in range(size):
        row = slice(*links.indptr[token : token + 2])
        best = np.argsort(-links.data[row])[:CHOICES]
        tokens[token, : len(best)] = links.indices[row][best]
        strengths[token, : len(best)] = links.data[row][best]
    strengths[~strengths.any(1), 0] = 1.0
    totals = strengths.sum(1, keepdims=True)
    kept = (1 - DROPPED) * np.minimum(1, totals[:, 0] / SURE_STRENGTH)
    return _Choices(tokens, np.cumsum(strengths / totals, 1), kept)
