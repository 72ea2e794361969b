"""The recipe as a method: one network and one stage, whose mixture changes as it learns."""

import json
import logging
from functools import cache

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction
from tfpivot.data.records import Records
from tfpivot.decoding.learning import learn_limits
from tfpivot.files import write_text
from tfpivot.networks.lexical import LexicalTransformer
from tfpivot.recipe.insights import lexicon_insights
from tfpivot.recipe.judge import Judge
from tfpivot.recipe.lexicons import Lexicons
from tfpivot.recipe.making import Maker
from tfpivot.recipe.mixture import Mixture
from tfpivot.recipe.plan import evidence, make_plan
from tfpivot.recipe.sources import SOURCES, Distilled, Reworked, Source
from tfpivot.recipe.start import fill_lexical_head, token_links
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.method import Insights, Job, Method, fixed_sample
from tfpivot.training.stage import Stage

log = logging.getLogger(__name__)

LIMIT_PAIRS = 1000


class Recipe(Method):
    plants_slots = True

    def __init__(self, job: Job) -> None:
        self.plan = make_plan(job.config, job.corpus)
        super().__init__(job)
        self.corpus = evidence(job.config, job.corpus)
        self.network = self.networks[self.config.directions[0]]
        self.lexicons = Lexicons(self, self.plan)
        self.maker = Maker(self, self.lexicons)
        self.sources = [SOURCES[use.kind](use, self) for use in self.plan.uses]
        self.stored = cache(self._stored)

    @staticmethod
    def texts(config: Config, corpus: Corpus) -> dict[str, list[str]]:
        used = evidence(config, corpus)
        return {
            language: used.training_text(language) + used.dictionary.sentences(language)
            for language in make_plan(config, corpus).languages
        }

    def directions(self) -> list[Direction]:
        return self.plan.directions

    def start(self) -> None:
        found = token_links(self.plan.links, self, self.lexicons)
        self.network.start_from_links(sum(one.mutual() for one in found), self.config.seed)
        if isinstance(self.network, LexicalTransformer):
            fill_lexical_head(self.network.head, found, self)

    def adapt(self) -> None:
        if isinstance(self.network, LexicalTransformer) and len(self.network.head.new_tokens()):
            found = token_links(self.plan.links, self, self.lexicons)
            fill_lexical_head(self.network.head, found, self)

    def stages(self) -> list[Stage]:
        write_text(self.job.folder.plan, json.dumps(self.plan.as_json(), indent=2) + "\n")
        log.info("The plan:\n%s", "\n".join(self.plan.lines()))
        for direction in self.plan.directions:
            self._learn_limits(direction)
        mixture = Mixture(self.sources, self.config, self.job.vocabularies)
        settings = self.config.training
        likelihood = Likelihood(self.network, settings.label_smoothing, settings.consistency)
        return [
            Stage(
                "training",
                1.0,
                {"cross_entropy": likelihood},
                mixture.batches,
                Judge(self),
                mixture.generate,
                mixture.rounds_per_epoch,
            )
        ]

    def insights(self) -> Insights:
        return lexicon_insights(self, self.plan, self.lexicons)

    def carrier(self, direction: Direction) -> Source:
        """The source whose pairs are reworked: true ones, unless they are too few to vary."""
        own = [
            s
            for s in self.sources
            if s.use.direction == direction and not isinstance(s, Reworked | Distilled)
        ]
        return max(own, key=lambda s: s.use.size if s.use.route else 20 * s.use.size)

    def _learn_limits(self, direction: Direction) -> None:
        pairs = fixed_sample(self.corpus.parallel.pairs(direction), LIMIT_PAIRS)
        if len(pairs) == LIMIT_PAIRS:
            vocabulary = self.job.vocabularies[direction[1]]
            sources, targets = map(vocabulary.ids, zip(*pairs, strict=True))
            self.generator.values[direction] = learn_limits(sources, targets, vocabulary)

    def _stored(self, kind: str, direction: Direction) -> Records:
        if kind == "text":
            return self.text_records(direction[0], self.corpus.unpaired_text(direction[0]))
        return self.pair_records(
            direction, *(("implied", self.plan.implied) if kind == "implied" else ())
        )
