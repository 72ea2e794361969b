"""The sources of training pairs. A new kind of evidence is one more class here."""

import random
from functools import cached_property
from typing import TYPE_CHECKING

from tfpivot.alignment.planting import made_up_name
from tfpivot.corpus.contents import Pair
from tfpivot.data.records import Records
from tfpivot.recipe.plan import Use
from tfpivot.text.slots import SLOTS
from tfpivot.training.stage import Round

if TYPE_CHECKING:
    from tfpivot.recipe.recipe import Recipe


class Source:
    def __init__(self, use: Use, recipe: "Recipe") -> None:
        self.use, self.recipe = use, recipe

    def pairs(self, start: int, count: int, this: Round, rng: random.Random) -> list[Pair]:
        """`start` moves on from round to round, and goes round."""
        raise NotImplementedError


class Stored(Source):
    """Pairs that need no making stream from their records."""

    @cached_property
    def records(self) -> Records:
        return self.recipe.stored(self.use.kind, self.use.direction)

    def pairs(self, start: int, count: int, this: Round, rng: random.Random) -> list[Pair]:
        return self.records.pairs(start, count)


class Made(Source):
    """A real target, with a source made from it or from its true translation."""

    def pairs(self, start: int, count: int, this: Round, rng: random.Random) -> list[Pair]:
        use, target = self.use, self.use.direction[1]
        records = self.recipe.stored("true" if use.third else "text", (use.third or target, target))
        rows = records.pairs(start, count)
        known = [real if use.route[0] == target else other for other, real in rows]
        made = self.recipe.maker.sources(known, use.route, this.progress, rng)
        pairs = [(source, real) for source, (_, real) in zip(made, rows, strict=True)]
        lexicons = self.recipe.lexicons
        if self.recipe.maker.translates(this.progress) and lexicons.says_more(use.direction):
            trim = lexicons.trimmer(use.direction).trim
            pairs = [(source, trim(source, real)) for source, real in pairs]
        return pairs


class Distilled(Source):
    """A real source, with a target made from its true translation. A gloss would not do for one."""

    def pairs(self, start: int, count: int, this: Round, rng: random.Random) -> list[Pair]:
        third, target = self.use.route
        rows = self.recipe.stored("true", (self.use.direction[0], third)).pairs(start, count)
        known = [translation for _, translation in rows]
        made = self.recipe.maker.translations(known, (third, target), this.progress)
        return [(rows[n][0], made[n]) for n in sorted(made)]


class Reworked(Source):
    """Pairs of the direction's best source of sentences, changed at their aligned words."""

    def pairs(self, start: int, count: int, this: Round, rng: random.Random) -> list[Pair]:
        self.aligner = self.recipe.lexicons.aligner(self.use.direction)
        pairs = self.recipe.carrier(self.use.direction).pairs(
            rng.randrange(2**30), count, this, rng
        )
        self.carriers = pairs
        return [self.reworked(pair, rng) for pair in pairs]

    def reworked(self, pair: Pair, rng: random.Random) -> Pair:
        raise NotImplementedError


class Planted(Reworked):
    """Real text holds too few spans and new names to teach a network to carry them over."""

    def reworked(self, pair: Pair, rng: random.Random) -> Pair:
        free = [slot for slot in self._slots if slot not in pair[0]]
        plants = rng.sample(free, min(len(free), rng.choice((1, 1, 1, 2, 2, 3, 5))))
        chance = rng.random()
        if self._name_stock and (chance < 0.45 or not plants):
            plants = [made_up_name(self._name_stock, rng) for _ in range(rng.randint(1, 2))]
        elif len(plants) == 2 and chance > 0.7:
            return self.aligner.wrapped(pair, min(plants), max(plants), rng)
        return self.aligner.planted(pair, [(plant, plant) for plant in plants], rng)

    @cached_property
    def _slots(self) -> tuple[str, ...]:
        return SLOTS if self.recipe.job.vocabularies[self.use.direction[0]].slot_ids() else ()

    @cached_property
    def _name_stock(self) -> list[str]:
        lexicons, direction = self.recipe.lexicons, self.use.direction
        sides = map(lexicons.side, direction) if lexicons.share_a_script(direction) else ()
        words = {u for side in sides for t in side.texts[:2000] for u in side.segmenter.units(t)}
        return sorted(word for word in words if len(word) > 3 and word.isalpha())


class Fragments(Reworked):
    def reworked(self, pair: Pair, rng: random.Random) -> Pair:
        return self.aligner.fragment(pair, rng)


class Joined(Reworked):
    """Without these, a language with terse captions never says all that it is given."""

    def reworked(self, pair: Pair, rng: random.Random) -> Pair:
        return self.aligner.joined(pair, rng.choice(self.carriers))


class Entries(Reworked):
    """The dictionary's words alone and inside sentences, since the text may never use them."""

    def reworked(self, pair: Pair, rng: random.Random) -> Pair:
        entry = rng.choice(self._entries)
        return entry if rng.random() < 0.3 else self.aligner.planted(pair, [entry], rng)

    @cached_property
    def _entries(self) -> list[Pair]:
        return self.recipe.corpus.dictionary.pairs(self.use.direction)


SOURCES: dict[str, type[Source]] = {
    "true": Stored,
    "implied": Stored,
    "dictionary": Entries,
    "back-translated": Made,
    "bridged": Made,
    "distilled": Distilled,
    "planted": Planted,
    "fragments": Fragments,
    "joined": Joined,
}
