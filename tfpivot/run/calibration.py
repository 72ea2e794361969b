"""What an export needs besides the weights, learned once from the run's own text and stored."""

import functools
import math
from collections.abc import Callable, Container
from typing import Any, Literal

import numpy as np
import tensorflow as tf
from pydantic import BaseModel

from tfpivot.alignment.glosser import Glosser
from tfpivot.alignment.lexicon import Lexicon
from tfpivot.alignment.units import Segmenter
from tfpivot.config import DecodingConfig
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.decoding.learning import held_to_glosses, held_to_length, learn_limits
from tfpivot.decoding.tuning import Tuner
from tfpivot.decoding.values import SearchValues
from tfpivot.deploy.drafting import Drafter, SharedParts
from tfpivot.run.calibration_flags import learn_thresholds
from tfpivot.run.calibration_text import TRAINING_PAIRS, HeldOut, Origin, Sample
from tfpivot.scoring.metrics import score
from tfpivot.text.flagging import Signals, Thresholds
from tfpivot.text.language import Spelling, learn_spelling
from tfpivot.text.profile import Profile
from tfpivot.training.method import fixed_sample

GLOSSED_SENTENCES = 1000


class Quality(BaseModel):
    """On dev pairs, with no memory and no glossary."""

    chrf: float
    bleu: float
    sentences: int


class DirectionCalibration(BaseModel):
    limits: SearchValues
    held_out: HeldOut
    # The rest depends on the decoding settings.
    values: SearchValues = SearchValues()
    thresholds: dict[str, float] = {}
    quality: Quality | None = None


class Calibration(BaseModel):
    format: Literal[1] = 1
    weights: str  # their digest
    origin: Origin
    decoding: DecodingConfig | None = None  # what the directions were measured with
    directions: dict[str, DirectionCalibration]
    profiles: dict[str, dict[str, Any]]
    spellings: dict[str, Spelling]

    def __getitem__(self, direction: Direction) -> DirectionCalibration:
        return self.directions[signature_name(direction)]


def learn_from_text(
    sample: Sample, vocabularies: Vocabularies, weights: str, lexicon: Lexicon
) -> Calibration:
    """The part that needs no network."""
    glossed = _gloss_ratios(sample, vocabularies, lexicon)
    return Calibration(
        weights=weights,
        origin=sample.origin,
        directions={
            signature_name(direction): DirectionCalibration(
                limits=_limits(sample, vocabularies, direction, glossed.get(direction)),
                held_out=held_out,
            )
            for direction, held_out in sample.held_out.items()
        },
        profiles={
            language: Profile.learn(texts, vocabularies[language].pieces()).to_dict()
            for language, texts in sample.texts.items()
        },
        # With no text, the vocabulary at least shows the letters.
        spellings={
            language: learn_spelling(texts or vocabularies[language].pieces())
            for language, texts in sample.texts.items()
        },
    )


def measure(
    calibration: Calibration,
    parts: SharedParts,
    decoding: DecodingConfig,
    reversible: Container[Direction],
) -> None:
    """Tunes each direction's search, and sets its flags by how it translates held-out text.
    The network of a `reversible` direction was also trained in the opposite one."""
    tuner_of = functools.cache(Tuner)
    for direction, search in parts.searches.items():
        own = calibration[direction]
        pairs, limits = own.held_out.pairs, own.limits
        if direction not in reversible:
            limits = limits.model_copy(update={"reverse_weight": 0.0})
        own.values = tuner_of(search.searcher).tune(
            limits,
            (parts.vocabularies.tag(direction[0]), parts.vocabularies.tag(direction[1])),
            parts.vocabularies[direction[0]].ids([source for source, _ in pairs]),
            [reference for _, reference in pairs],
            direction in reversible,
        )
        translate = functools.cache(_translator(parts.drafter(direction), own.values))
        if own.held_out.sources and not pairs and not own.limits.brevity_penalty:
            sides = own.held_out.sources, translate(tuple(own.held_out.sources))[0]
            source, output = (
                parts.vocabularies[a].ids(b) for a, b in zip(direction, sides, strict=True)
            )
            held = held_to_length(own.values, source, output).obeying(decoding)
            if held != own.values:
                own.values = held
                translate = functools.cache(_translator(parts.drafter(direction), held))
        thresholds = Thresholds()
        if own.held_out.sources:
            thresholds = learn_thresholds(translate(tuple(own.held_out.sources))[1], pairs)
        own.thresholds = thresholds._asdict()
        if own.held_out.scored:
            sources, references = zip(*own.held_out.scored, strict=True)
            own.quality = Quality(**score(translate(sources)[0], references, direction[1]))
    calibration.decoding = decoding


def _limits(
    sample: Sample, vocabularies: Vocabularies, direction: Direction, gloss_ratio: float | None
) -> SearchValues:
    pairs = sample.pairs[direction]
    sides = [sample.texts[language][:TRAINING_PAIRS] for language in direction]
    if pairs:
        sides = [list(side) for side in zip(*pairs, strict=True)]
    if not all(sides):
        return SearchValues()
    source, target = (vocabularies[language] for language in direction)
    limits = learn_limits(source.ids(sides[0]), target.ids(sides[1]), target, paired=bool(pairs))
    return held_to_glosses(limits, gloss_ratio) if gloss_ratio else limits


def _gloss_ratios(
    sample: Sample, vocabularies: Vocabularies, lexicon: Lexicon
) -> dict[Direction, float]:
    """Target tokens for each source token, where there are no pairs to count. A gloss lacks grammar
    words whichever way it goes, so the two ways correct each other."""
    segmenter = functools.cache(lambda language: Segmenter(sample.texts[language]))

    @functools.cache
    def ratio(a: str, b: str) -> float:
        texts = fixed_sample(sample.texts[a], GLOSSED_SENTENCES)
        glosses = map(Glosser(segmenter(a), segmenter(b), lexicon.entries[a, b]).plain, texts)
        source, gloss = vocabularies[a].ids(texts), vocabularies[b].ids([*glosses])
        return np.count_nonzero(gloss) / np.count_nonzero(source)

    return {
        (a, b): math.sqrt(ratio(a, b) / ratio(b, a))
        for a, b in sample.held_out
        if (a, b) in lexicon.entries and not sample.pairs[a, b]
        if sample.texts[a] and sample.texts[b]
    }


def _translator(
    drafter: Drafter, values: SearchValues
) -> Callable[[tuple[str, ...]], tuple[list[str], Signals]]:
    def translate(texts: tuple[str, ...]) -> tuple[list[str], Signals]:
        """The translations, and the signals of the sentences that were searched."""
        reading = drafter.processor.read(tf.constant(texts))
        searched = reading.needs_search
        draft = drafter.draft(reading, drafter.encode(reading.clean), searched, values)
        translations = drafter.processor.join(draft.sentences, reading).numpy()[:, 0]
        signals = Signals(*(signal.numpy()[searched.numpy(), 0] for signal in draft.signals))
        return [text.decode() for text in translations], signals

    return translate
