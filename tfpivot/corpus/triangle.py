"""Which languages of a corpus are the rich pair, and which is the rare one."""

from typing import NamedTuple

from tfpivot.corpus.contents import Bitexts, Corpus, Direction
from tfpivot.errors import UserError


class Corners(NamedTuple):
    x: str
    y: str
    z: str  # the rare language

    @classmethod
    def of(cls, corpus: Corpus) -> "Corners":
        sizes = {pair: len(rows) for pair, rows in corpus.parallel.by_languages.items() if rows}
        languages = set().union(*sizes)
        if len(languages) != 3:
            raise UserError(
                "method triangle needs parallel text in three languages: a rich pair, and a rare "
                f"language paired with one or both. `data.parallel` has "
                f"{', '.join(sorted(languages))}"
            )
        x, y = sorted(max(sorted(sizes), key=sizes.__getitem__))
        (z,) = languages - {x, y}
        return cls(x, y, z)

    @property
    def rich(self) -> list[Direction]:
        return [(self.x, self.y), (self.y, self.x)]

    @property
    def rare(self) -> list[Direction]:
        return [(self.x, self.z), (self.z, self.y), (self.y, self.z), (self.z, self.x)]

    def implied_pairs(self, parallel: Bitexts) -> Bitexts:
        """New pairs with Z: (x, z) follows from (x, y) and (y, z) with the same y."""
        implied = Bitexts()
        for language, bridge in self.rich:
            # One translation of each y, or a common sentence would multiply its pairs.
            rich = dict(reversed(parallel.pairs((bridge, language))))
            found = {(rich[y], z) for y, z in parallel.pairs((bridge, self.z)) if y in rich}
            implied.add((language, self.z), sorted(found - set(parallel.pairs((language, self.z)))))
        return implied
