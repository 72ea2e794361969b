"""Zero-resource translation in three steps: find words in the pictures, learn to repair
word-by-word translations, then back-translate in rounds."""

import logging
import random
from functools import cached_property, partial

import numpy as np
import tensorflow as tf

from tfpivot.alignment.lexicon import Lexicon, Side, known_phrases, learn_lexicon
from tfpivot.alignment.made_up import made_up, planted
from tfpivot.alignment.profiles import whitened
from tfpivot.alignment.units import Segmenter
from tfpivot.alignment.word_by_word import WordByWord
from tfpivot.corpus.contents import Direction
from tfpivot.data.examples import (
    NO_PICTURE,
    Examples,
    concatenate,
    in_batches,
    make_examples,
    within_limit,
)
from tfpivot.files import write_text
from tfpivot.methods.embedding_start import vectors_from_lexicon
from tfpivot.methods.grounded_insights import grounded_insights
from tfpivot.methods.round_trip import RoundTrip
from tfpivot.methods.supervised import Likelihood
from tfpivot.training.method import Insights, Method, fixed_sample
from tfpivot.training.stage import Generated, Round, Stage, Validation

log = logging.getLogger(__name__)

LEXICON_SENTENCES = 300_000  # per language
PLANTED_SHARE = 0.04
FIRST_WORD_BY_WORD_SHARE, LAST_WORD_BY_WORD_SHARE = 0.55, 0.25
FIRST_TRUE_PAIR_REPEATS, LAST_TRUE_PAIR_REPEATS = 3.0, 9.0  # for each pass over the other text


class Grounded(Method):
    def directions(self) -> list[Direction]:
        first, second = self.config.languages
        return [(first, second), (second, first)]

    def stages(self) -> list[Stage]:
        settings, options = self.config.training, self.config.grounded
        self._records = {
            language: self.text_records(language, texts) for language, texts in self._texts.items()
        }
        self._true_pairs = self.pair_records(self.directions()) if self._parallel else None
        longest = max(records.count for records in self._records.values())
        self._round_size = min(options.round_sentences, longest)
        judge = RoundTrip(self.generator, self.corpus, self.directions())
        log.info(
            "The lexicon has %s words.",
            " and ".join(str(len(e)) for e in self.lexicon.entries.values()),
        )

        def validate() -> Validation:
            """Parallel dev text is only shown, unless the user has parallel training text too."""
            shown, judged = self.score_dev(self.config.directions), judge()
            score = shown.score if self._parallel and shown.values else judged.score
            return Validation(score, judged.values | shown.values, judged.samples | shown.samples)

        def batches(this: Round, generated: Generated) -> tf.data.Dataset:
            return tf.data.Dataset.zip(
                {"cross_entropy": in_batches(generated["pairs"], settings, this.seed)}
            )

        def stage(name: str, share: float, back_translates: bool) -> Stage:
            network = self.networks[self.directions()[0]]
            return Stage(
                name,
                share,
                {"cross_entropy": Likelihood(network, settings.label_smoothing)},
                batches,
                validate,
                generate=partial(self._generate, back_translates=back_translates),
                rounds_per_epoch=longest / self._round_size,
            )

        return [
            stage("word by word", options.word_by_word_share, back_translates=False),
            stage("back-translation", 1 - options.word_by_word_share, back_translates=True),
        ]

    def insights(self) -> Insights:
        return grounded_insights(self, self._sides, self.lexicon, self.word_by_word)

    @cached_property
    def lexicon(self) -> Lexicon:
        folder = self.job.folder
        if not folder.lexicon_cache.exists():
            log.info("Learning the lexicon.")
            known = self.corpus.dictionary.pairs(self.directions()[0])
            lexicon = learn_lexicon(
                self._sides, known, self._parallel, self.config.grounded.spelling
            )
            write_text(folder.lexicon, lexicon.to_tsv())
            write_text(folder.lexicon_cache, lexicon.to_json())
        return Lexicon.from_json(folder.lexicon_cache.read_text("utf-8"))

    @cached_property
    def word_by_word(self) -> dict[Direction, WordByWord]:
        segmenters = {side.language: side.segmenter for side in self._sides}

        def one(direction: Direction) -> WordByWord:
            source, target = (segmenters[language] for language in direction)
            known = known_phrases(source, target, self.corpus.dictionary.pairs(direction))
            return WordByWord(source, target, self.lexicon.entries[direction], known)

        return {direction: one(direction) for direction in self.directions()}

    @property
    def _parallel(self) -> list[tuple[str, str]]:
        return self.corpus.parallel.pairs(self.directions()[0])

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {language: self.corpus.training_text(language) for language in self.config.languages}

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        pictured = {
            language: [
                (caption.text, row)
                for caption in self.corpus.captions.get(language, [])
                if (row := self.picture_row(caption.image)) != NO_PICTURE
            ]
            for language in self._texts
        }
        used = sorted({row for captions in pictured.values() for _, row in captions})
        vectors = np.zeros((0, 1), np.float32)
        if self.job.features and len(used) > 1:
            vectors = whitened(self.job.features.vectors[used])
        else:
            pictured = dict.fromkeys(pictured, [])

        def side(language: str) -> Side:
            texts, captions = (
                fixed_sample(self._texts[language], LEXICON_SENTENCES),
                pictured[language],
            )
            pictures = vectors[np.searchsorted(used, [row for _, row in captions])]
            return Side(language, Segmenter(texts), texts, [text for text, _ in captions], pictures)

        first, second = map(side, self.config.languages)
        return first, second

    def _start_embeddings(self) -> None:
        table = self.networks[self.directions()[0]].target_table.vectors
        vocabulary = self.job.vocabularies[self.config.languages[0]]
        segmenters = {side.language: side.segmenter for side in self._sides}
        table.assign(
            vectors_from_lexicon(
                table.numpy(), self.lexicon, segmenters, vocabulary, self.config.seed
            )
        )

    def _generate(self, this: Round, back_translates: bool) -> Generated:
        if this.number == 0 and not back_translates and not self.config.training.init_from:
            self._start_embeddings()
        rng = random.Random(this.seed)
        share, repeats = 1.0, FIRST_TRUE_PAIR_REPEATS
        if back_translates:
            share = FIRST_WORD_BY_WORD_SHARE
            share += (LAST_WORD_BY_WORD_SHARE - share) * this.progress
            repeats += (LAST_TRUE_PAIR_REPEATS - repeats) * this.progress
        parts = [self._pairs(direction, this, share, rng) for direction in self.directions()]
        if self._true_pairs:
            passes = repeats * self._round_size / max(r.count for r in self._records.values())
            count = min(2 * self._round_size, int(np.ceil(passes * self._true_pairs.count)))
            parts.append(self._true_pairs.slice(this.number * count, count))
        return {"pairs": within_limit(concatenate(parts))}

    def _pairs(
        self, direction: Direction, this: Round, word_by_word_share: float, rng: random.Random
    ) -> Examples:
        """Real sentences of the target language, each with a made source."""
        source, target = (self.job.vocabularies[language] for language in direction)
        backwards, count = (direction[1], direction[0]), self._round_size
        translator = self.word_by_word[backwards]
        real = target.texts(self._records[direction[1]].slice(this.number * count, count)["source"])
        rng.shuffle(real)

        # The user's own words are planted too, since the text may never use them.
        known = [word for word, _ in self.corpus.dictionary.pairs(backwards)]
        plants = {}
        for n in rng.sample(range(count), round(count * PLANTED_SHARE * (2 if known else 1))):
            if known and rng.random() < 0.5:
                word = rng.choice(known)
            else:
                word = plants[n] = made_up(self._name_stock, rng)
            real[n] = planted(real[n], word, translator.source, rng)

        trusted = {}
        if wanted := count - round(count * word_by_word_share):
            # Left alone, the two directions learn each other's mistakes with rare words.
            made = self.generator.texts(backwards, real)
            ranked = sorted(range(count), key=lambda n: translator.doubt(real[n], made[n]))
            trusted = {
                n: made[n]
                for n in ranked[:wanted]
                if plants.get(n, "") in made[n] and not translator.loses_something(real[n], made[n])
            }
        sources = [trusted.get(n) or translator.noisy(text, rng) for n, text in enumerate(real)]
        return make_examples(
            source.ids(sources), target.ids(real, self.job.vocabularies.tag(direction[1]))
        )

    @cached_property
    def _name_stock(self) -> list[str]:
        return [
            w
            for entries in self.lexicon.entries.values()
            for w in entries
            if len(w) > 3 and w.isalpha()
        ]
