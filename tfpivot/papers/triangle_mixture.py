"""What the shared network of a triangle trains on, round by round."""

import numpy as np

from tfpivot.data.examples import Examples, concatenate, lengths, select, within_limit
from tfpivot.data.tokens import END
from tfpivot.papers.triangle_pairs import Bridged, TrianglePairs
from tfpivot.training.stage import Round

# Sentences for each direction, as shares of a round's size.
RICH, SMALL, MONOLINGUAL, THROUGH_RARE, TEACHER = 0.35, 0.35, 0.5, 0.5, 0.35
MOST_STRETCH = 1.6


class Mixture:
    def __init__(self, pairs: TrianglePairs) -> None:
        self._pairs, self._rich, self._rare = pairs, pairs.corners.rich, pairs.corners.z

    def with_token_by_token(self, this: Round) -> Examples:
        """Real targets whose sources the links made, while the network cannot yet make them."""
        pairs, z, rng = self._pairs, self._rare, np.random.default_rng(this.seed)
        parts = self._true(this)
        for x, y in self._rich:
            real = {(z, x): pairs.true((x, y), this, self._count(THROUGH_RARE))["source"]}
            if pairs.monolingual:
                real[x, z] = pairs.untranslated(x, this, self._monolingual_count())
            parts += [
                pairs.made(d, pairs.links.token_by_token((d[1], d[0]), ids, rng), ids)
                for d, ids in real.items()
            ]
        return concatenate(parts)

    def bridged(self, this: Round) -> list[Bridged]:
        return [self._pairs.bridged(rich, this, self._count(THROUGH_RARE)) for rich in self._rich]

    def with_translations(self, this: Round, bridged: list[Bridged]) -> Examples:
        pairs, z, made = self._pairs, self._rare, []
        for (x, y), _, in_y, in_z in bridged:
            made.append(pairs.made((z, y), in_z, in_y))
            if (y, z) not in pairs.records:
                taught = pairs.from_teacher((x, y), this, self._count(TEACHER))
                made.append(pairs.made((y, z), *taught))
            if pairs.monolingual:
                made.append(pairs.back_translated((x, z), this, self._monolingual_count()))
        kept = [select(part, sound(part["source"], part["target"][:, 1:])) for part in made]
        return within_limit(concatenate(self._true(this) + kept))

    def _true(self, this: Round) -> list[Examples]:
        parts = []
        for direction, records in self._pairs.records.items():
            # A small corpus counts by the square root of its size.
            small = SMALL * (records.count / self._pairs.round_size) ** 0.5
            count = self._count(small if self._rare in direction else RICH)
            parts.append(self._pairs.true(direction, this, min(count, records.count)))
        return parts

    def _count(self, share: float) -> int:
        return int(np.ceil(share * self._pairs.round_size))

    def _monolingual_count(self) -> int:
        assert self._pairs.monolingual
        return min(self._pairs.monolingual.count, self._count(MONOLINGUAL))


def sound(made: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Which translations neither stammer nor stray from the usual length. Trained on the others,
    the network learns to loop."""
    stretch = lengths(made) / lengths(real)
    stretch /= np.median(stretch)
    usual = (stretch > 1 / MOST_STRETCH) & (stretch < MOST_STRETCH)
    return usual & (_repeated_bigrams(made) <= _repeated_bigrams(real) + 1)


def _repeated_bigrams(ids: np.ndarray) -> np.ndarray:
    bigrams = ids[:, :-1].astype(np.int64) << 32 | ids[:, 1:]
    ordered = np.sort(np.where(ids[:, 1:] > END, bigrams, -1), 1)
    return ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).sum(1)
