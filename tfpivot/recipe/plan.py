"""What each piece of data is used for, and with what weight. No TensorFlow."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any

from tfpivot.config import Config
from tfpivot.corpus.contents import Bitexts, Corpus, Direction
from tfpivot.errors import UserError
from tfpivot.recipe.links import Link, Links, Route
from tfpivot.recipe.resemblance import resemblance

FORMAT = 1
# How much a direction is trained, beside a wanted one.
MAKES_SOURCES, HELPS, MOST_HELP = 0.6, 0.3, 0.5
# Within a direction, a source counts by the square root of its size, times this.
TRUST = {
    "true": 1.0,
    "implied": 1.0,
    "dictionary": 0.5,
    "back-translated": 0.5,
    "bridged": 0.5,
    "distilled": 0.7,
}
TEACHERS_LEAD = 5  # times the pairs of the directions that it teaches
# These rework the other sources' pairs, and take a fixed share of a wanted direction.
REWORKED = {"planted": 0.08, "fragments": 0.06}
JOINED = 0.04  # of a direction that has made pairs only


@dataclass(frozen=True)
class Use:
    """One source of pairs."""

    kind: str
    direction: Direction
    size: int  # sentences or entries to draw on
    route: Route = ()  # for made pairs, the languages from the known sentence to the made one
    weight: float = 0.0  # its share of all the training pairs
    third: str | None = None  # the language that the real side of a made pair is paired with

    def describe(self) -> str:
        (source, target), way = self.direction, " → ".join(self.route)
        return {
            "true": f"{self.size:,} true pairs",
            "implied": f"{self.size:,} pairs implied by two corpora that share a sentence",
            "dictionary": f"{self.size:,} dictionary entries, alone and inside sentences",
            "back-translated": f"{self.size:,} sentences of {target}, translated {way}",
            "bridged": f"{self.size:,} {self.third}–{target} pairs, translated {way}",
            "distilled": f"{self.size:,} {source}–{self.third} pairs, translated {way}",
            "joined": "two pairs made into one, for sentences longer than the text has",
            "planted": "pairs with a slot or a made-up name planted in them",
            "fragments": f"single words, phrases and headings cut from {source}–{target} pairs",
        }[self.kind]


@dataclass(frozen=True)
class Plan:
    uses: list[Use]
    links: list[Link]
    implied: Bitexts
    routes: dict[Direction, Route]  # of each trained direction
    unused: list[str]  # data and why

    @property
    def directions(self) -> list[Direction]:
        return list(dict.fromkeys(use.direction for use in self.uses))

    @property
    def languages(self) -> list[str]:
        return sorted({language for direction in self.directions for language in direction})

    def is_induced(self, direction: Direction) -> bool:
        return any(link.induced and {*link.languages} == {*direction} for link in self.links)

    def lines(self) -> list[str]:
        lines = [
            f"{use.weight:6.1%}  {' → '.join(use.direction)}: {use.describe()}" for use in self.uses
        ]
        for link in self.links:
            evidence = {
                f"{link.pairs:,} pairs": link.pairs,
                "pictures": link.pictured,
                "context and spelling in plain text": link.induced,
            }
            named = ", ".join(name for name, present in evidence.items() if present)
            lines.append(f"lexicon {'–'.join(link.languages)}: from {named or 'the dictionary'}")
        return lines + [f"unused: {note}" for note in self.unused]

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "sources": [asdict(use) for use in self.uses],
            "lexicons": [link._asdict() for link in self.links],
            "lines": self.lines(),
        }


def evidence(config: Config, corpus: Corpus) -> Corpus:
    """All of the corpus or, for the baseline, the true pairs of the wanted directions."""
    if config.method != "supervised":
        return corpus
    stored = corpus.parallel.by_languages
    wanted = {
        pair: rows for pair, rows in stored.items() if {pair, pair[::-1]} & {*config.directions}
    }
    return Corpus(parallel=Bitexts(wanted), dev=corpus.dev, test=corpus.test)


def make_plan(config: Config, corpus: Corpus) -> Plan:
    whole, corpus, wanted = corpus, evidence(config, corpus), config.directions
    links = Links(corpus, wanted)
    implied = _implied_pairs(corpus.parallel, wanted)
    offers = {d: list(_offers(d, corpus, links, implied)) for d in [*wanted, *links.directions()]}
    for source, target in wanted:
        if all(use.kind == "dictionary" for use in offers[source, target]):
            raise UserError(
                f"direction [{source}, {target}]: nothing to learn it from (dev and test sentences "
                f"do not count). Add {source}–{target} pairs, pairs of each with a third language, "
                f"or captions or plain text in both; or correct `directions`. The training data "
                f"has: {', '.join(corpus.languages()) or 'nothing'}."
            )
    if config.method == "supervised":
        offers = {d: [use for use in offers[d] if use.kind == "true"] for d in wanted}

    uses: list[Use] = []
    importances = _importances(wanted, offers)
    for direction, importance in importances.items():
        own = [use for use in offers[direction] if importances.keys() >= {*pairwise(use.route)}]
        if direction not in wanted:
            own = [use for use in own if not use.third or not links[direction].pairs]
        masses = [_trust(use, corpus) * math.sqrt(use.size) for use in own]
        uses += [
            replace(use, weight=importance * mass / sum(masses))
            for use, mass in zip(own, masses, strict=True)
        ]
        if direction in wanted:
            uses += [Use(kind, direction, 0, (), share) for kind, share in REWORKED.items()]
            if all(use.route for use in own if use.kind != "dictionary"):
                uses.append(Use("joined", direction, 0, (), JOINED))
    total = sum(use.weight for use in uses)
    uses = [replace(use, weight=use.weight / total) for use in uses]
    trained = {frozenset(use.direction) for use in uses}
    linked = [links[d] for d in links.directions() if frozenset(d) in trained]
    routes = {use.direction: links.route(*use.direction) or () for use in uses}
    plan = Plan(uses, list(dict.fromkeys(linked)), implied, routes, [])
    return replace(plan, unused=list(_unused(config, whole, plan)))


def _trust(use: Use, corpus: Corpus) -> float:
    """Beside true pairs, text from another domain mostly takes their time."""
    if use.kind != "back-translated" or not corpus.parallel.count(use.direction):
        return TRUST[use.kind]
    target = use.direction[1]
    paired, dev = (
        [t for _, t in one.pairs(use.direction)] for one in (corpus.parallel, corpus.dev)
    )
    return TRUST[use.kind] * resemblance(corpus.unpaired_text(target), paired, dev)


def _unused(config: Config, corpus: Corpus, plan: Plan) -> Iterator[str]:
    reason = "nothing ties it to `directions`"
    if config.method == "supervised":
        reason = "method supervised sees only true pairs of `directions`; leave `method` out"
    for role, kind in (("parallel", "true"), ("dictionary", "dictionary")):
        used = [set(use.direction) for use in plan.uses if use.kind == kind]
        for a, b in getattr(corpus, role).by_languages:
            if {a, b} not in used:
                yield f"`data.{role}` {a}–{b}: {reason}"
    translated = {use.direction[1] for use in plan.uses if use.kind == "back-translated"}
    for language in sorted({*corpus.captions, *corpus.monolingual} - translated):
        yield f"the captions or plain text in {language}: {reason}"
    if config.data.images and not any(link.pictured for link in plan.links):
        if config.method != "supervised":
            reason = "pictures serve two languages that both have captions, and few pairs or none"
        yield f"`data.images`: {reason}"


def _offers(direction: Direction, corpus: Corpus, links: Links, implied: Bitexts) -> Iterator[Use]:
    """A made target passes on the network's faults, so only a far richer direction makes any."""
    source, target = direction
    uses = [
        Use("true", direction, corpus.parallel.count(direction)),
        Use("implied", direction, implied.count(direction)),
        Use("dictionary", direction, corpus.dictionary.count(direction)),
    ]
    if back := links.route(target, source):
        uses.append(Use("back-translated", direction, len(corpus.unpaired_text(target)), back))
        for third in sorted(set(corpus.languages()) - set(direction)):
            size, across = corpus.parallel.count((third, target)), links.route(third, source)
            if size and across:
                route = max(across, back, key=links.merit)
                uses.append(Use("bridged", direction, size, route, third=third))
    for third in sorted(set(corpus.languages()) - set(direction)):
        size, teachers = (corpus.parallel.count(d) for d in ((source, third), (third, target)))
        if teachers >= TEACHERS_LEAD * max(size, corpus.parallel.count(direction)):
            uses.append(Use("distilled", direction, size, (third, target), third=third))
    return (use for use in uses if use.size)


def _importances(
    wanted: list[Direction], offers: dict[Direction, list[Use]]
) -> dict[Direction, float]:
    importances = dict.fromkeys(wanted, 1.0)
    for step in _steps(wanted, offers):
        importances.setdefault(step, MAKES_SOURCES)
    languages = {language for direction in wanted for language in direction}
    helping = [
        direction
        for direction, uses in offers.items()
        if direction not in importances
        and languages & set(direction)
        and any(use.kind == "true" for use in uses)
    ]
    each = min(HELPS, MOST_HELP * len(wanted) / max(1, len(helping)))
    return importances | dict.fromkeys(helping, each)


def _steps(wanted: list[Direction], offers: dict[Direction, list[Use]]) -> list[Direction]:
    """The directions that make sources for the wanted ones, and those that make theirs."""
    found = list(wanted)
    for direction in found:  # it grows as it is read
        if direction in wanted or all(use.kind != "true" for use in offers[direction]):
            steps = [step for use in offers[direction] for step in pairwise(use.route)]
            found += [step for step in dict.fromkeys(steps) if step not in found and offers[step]]
    return found


def _implied_pairs(parallel: Bitexts, wanted: list[Direction]) -> Bitexts:
    """(x, z) follows from (x, y) and (y, z) with the very same y."""
    implied = Bitexts()
    languages = {language for pair in parallel.by_languages for language in pair}
    for x, z in sorted({(min(direction), max(direction)) for direction in wanted}):
        found = set()
        for y in languages - {x, z}:
            (few, fewer), (many, more) = sorted(
                [(x, parallel.pairs((y, x))), (z, parallel.pairs((y, z)))], key=lambda c: len(c[1])
            )
            # One translation of each y from the larger corpus, or common sentences would multiply.
            shared = {bridge for bridge, _ in fewer}
            first = {bridge: text for bridge, text in reversed(more) if bridge in shared}
            rows = [{few: text, many: first[bridge]} for bridge, text in fewer if bridge in first]
            found |= {(row[x], row[z]) for row in rows}
        if found:
            implied.add((x, z), sorted(found - set(parallel.pairs((x, z)))))
    return implied
