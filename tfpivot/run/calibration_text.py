"""The sample of a run's own text that calibration learns from. It never holds test text."""

import logging
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from tfpivot.config import Config
from tfpivot.corpus.contents import Corpus, Direction, Pair
from tfpivot.corpus.load import load_corpus
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.run.released import recorded_texts
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.seen import leave_unscored, seen_by
from tfpivot.training.method import fixed_sample

log = logging.getLogger(__name__)

TRAINING_SENTENCES = 50_000  # per language
TRAINING_PAIRS = 5_000  # per direction
HELD_OUT_SENTENCES = 500  # per direction
ALL_HELD_OUT_SENTENCES = 2_000

Origin = Literal["data", "records", "vocabulary"]


class HeldOut(BaseModel):
    """One direction's. It is stored, so that other decoding settings need no data."""

    sources: list[str] = []
    pairs: list[Pair] = []  # dev pairs, only if the direction was trained on true pairs
    scored: list[Pair] = []  # dev pairs of any direction: their score is reported, and no more


@dataclass
class Sample:
    origin: Origin
    texts: dict[str, list[str]] = field(default_factory=dict)
    pairs: dict[Direction, list[Pair]] = field(default_factory=dict)
    held_out: dict[Direction, HeldOut] = field(default_factory=dict)


def sample_of_run(folder: RunFolder, config: Config, vocabularies: Vocabularies) -> Sample:
    """From the config's data if it can still be read, else from what the run holds."""
    origin: Origin
    try:
        corpus, origin = load_corpus(config)[0], "data"
        # The files may have changed since training, and the weights may come from another run.
        leave_unscored(corpus, seen_by(folder).sentences)
    except (UserError, OSError) as error:
        corpus = _recorded_text(folder)
        origin = "records" if corpus.monolingual else "vocabulary"
        log.warning(
            "warning: the run's data cannot be read (%s). Flags are calibrated on its %s instead, "
            "and are less exact.",
            error,
            origin,
        )
    return sample_of_corpus(corpus, config.directions, vocabularies.languages, origin)


def sample_of_corpus(
    corpus: Corpus, directions: list[Direction], languages: list[str], origin: Origin = "data"
) -> Sample:
    sample = Sample(origin)
    most = min(HELD_OUT_SENTENCES, ALL_HELD_OUT_SENTENCES // len(directions))
    unpaired = {}
    for language in languages:
        texts = fixed_sample(corpus.training_text(language), TRAINING_SENTENCES)
        unpaired[language] = fixed_sample(_held_out_text(corpus, language), most)
        if not unpaired[language]:
            # The network has seen these, but at least the language's n-grams will not have.
            unpaired[language] = fixed_sample(texts, min(most, len(texts) // 10))
            apart = set(unpaired[language])
            texts = [text for text in texts if text not in apart] or texts
        sample.texts[language] = texts
    for direction in directions:
        sample.pairs[direction] = fixed_sample(corpus.parallel.pairs(direction), TRAINING_PAIRS)
        dev = fixed_sample(corpus.dev.pairs(direction), most)
        held_out = HeldOut(sources=unpaired[direction[0]], scored=dev)
        if dev and sample.pairs[direction]:
            held_out.sources, held_out.pairs = [source for source, _ in dev], dev
        sample.held_out[direction] = held_out
    return sample


def _held_out_text(corpus: Corpus, language: str) -> list[str]:
    """Dev pairs of languages that have no training pairs stay out: that run is zero-resource."""
    captions = [caption.text for caption in corpus.dev_captions.get(language, [])]
    return captions + [
        pair[languages.index(language)]
        for languages, pairs in corpus.dev.by_languages.items()
        if language in languages and corpus.parallel.count(languages)
        for pair in pairs
    ]


def _recorded_text(folder: RunFolder) -> Corpus:
    """A released run's. Later runs calibrate as they finish, while their data is at hand."""
    corpus = Corpus()
    if not folder.seen.exists():
        for language, texts in recorded_texts(folder):
            kept = corpus.monolingual.setdefault(language, [])
            kept += texts[: TRAINING_SENTENCES - len(kept)]
    return corpus
