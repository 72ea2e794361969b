"""Which languages of a corpus are the rich pair, and which is the rare one."""

from typing import NamedTuple

from tfpivot.corpus.contents import Corpus, Direction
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
                "the paper's triangle needs parallel text in three languages: a rich pair, and a "
                f"rare language paired with both. `data.parallel` has "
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
