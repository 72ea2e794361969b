"""What ties each two languages together, and the ways from one language to another."""

from itertools import combinations, pairwise
from typing import NamedTuple

from tfpivot.corpus.contents import Corpus, Direction

ENOUGH_PAIRS = 2000  # with fewer, plain text and pictures still add to a lexicon
WANTED_BONUS = 2.0  # a wanted direction is trained more, so it translates better

Route = tuple[str, ...]


class Link(NamedTuple):
    """Two languages that get a lexicon, and so can be translated into each other in one step."""

    languages: Direction
    pairs: int
    induced: bool  # are their words matched by pictures, context and spelling?
    pictured: bool


class Links:
    def __init__(self, corpus: Corpus, directions: list[Direction]) -> None:
        self._corpus, self._wanted = corpus, directions
        self._links: dict[frozenset[str], Link] = {}
        for pair in combinations(corpus.languages(), 2):
            link = self._link(pair)
            if link.pairs or link.pictured or corpus.dictionary.count(pair):
                self._links[frozenset(pair)] = link
        for source, target in directions:
            link = self._link((min(source, target), max(source, target)))
            if link.induced and not self.route(source, target):
                self._links[frozenset(link.languages)] = link

    def __getitem__(self, direction: Direction) -> Link:
        return self._links[frozenset(direction)]

    def directions(self) -> list[Direction]:
        pairs = [link.languages for link in self._links.values()]
        return [direction for a, b in pairs for direction in ((a, b), (b, a))]

    def route(self, start: str, end: str) -> Route | None:
        """The strongest of the shortest ways."""
        routes: list[Route] = [(start,)]
        visited = {start}
        while routes and end not in visited:
            steps = [(a, b) for a, b in self.directions() if b not in visited]
            routes = [(*route, b) for route in routes for a, b in steps if a == route[-1]]
            visited |= {route[-1] for route in routes}
        return max((r for r in routes if r[-1] == end), key=self.merit, default=None)

    def merit(self, route: Route) -> tuple[int, float]:
        """Few steps, and then much evidence for the weakest."""
        strengths = [
            (self[step].pairs + 1) * (WANTED_BONUS if step in self._wanted else 1)
            for step in pairwise(route)
        ]
        return -len(route), min(strengths, default=0)

    def _link(self, languages: Direction) -> Link:
        corpus = self._corpus
        pairs = corpus.parallel.count(languages)
        pictured = all(any(c.image for c in corpus.captions.get(one, [])) for one in languages)
        induced = pairs < ENOUGH_PAIRS and all(map(corpus.unpaired_text, languages))
        return Link(languages, pairs, induced, pictured and induced)
