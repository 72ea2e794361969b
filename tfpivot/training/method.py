"""What every method is given, and what it gives back."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import keras
import numpy as np

from tfpivot.config import Config
from tfpivot.corpus.contents import Bitexts, Corpus, Direction, signature_name
from tfpivot.corpus.image_features import ImageFeatures
from tfpivot.data.examples import NO_PICTURE
from tfpivot.data.records import Records, RecordStore
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.networks.translators import build_networks
from tfpivot.scoring.findings import GroundedWord, SharedSpace
from tfpivot.scoring.metrics import chrf, paper_bleu
from tfpivot.training.devices import Devices
from tfpivot.training.generation import Generator
from tfpivot.training.stage import Stage, Validation

DEV_SENTENCES = 500  # per direction, in validations during training
SAMPLES = 5


class Folder(Protocol):
    """The run's files that a method may write."""

    path: Path
    plan: Path
    lexicon: Path
    lexicon_cache: Path


@dataclass
class Job:
    config: Config
    corpus: Corpus
    features: ImageFeatures | None
    vocabularies: Vocabularies
    store: RecordStore
    devices: Devices
    folder: Folder


@dataclass
class Insights:
    """What a trained method can show besides translations."""

    space: SharedSpace | None = None
    words: list[GroundedWord] = field(default_factory=list)
    metrics: dict[str, Any] = field(default_factory=dict)


class Method:
    plants_slots = False  # only then does its vocabulary get any

    def __init__(self, job: Job) -> None:
        self.job, self.config, self.corpus = job, job.config, job.corpus
        self.networks = build_networks(self.config.network, job.vocabularies, self.directions())
        self.generator = Generator(self.networks, job.vocabularies, job.devices)
        self._records: dict[str, Records] = {}
        names = job.features.names if job.features else []
        self._picture_rows = {name: row for row, name in enumerate(names)}

    @staticmethod
    def texts(config: Config, corpus: Corpus) -> dict[str, list[str]]:
        """What the vocabulary of each language that needs one is learned from."""
        return {language: corpus.training_text(language) for language in config.languages}

    def directions(self) -> list[Direction]:
        """Those that need a network, which may be more than are exported."""
        return self.config.directions

    def models(self) -> list[keras.Model]:
        return list(self.networks.values())

    def start(self) -> None:
        """Sets the weights of a run that has neither a checkpoint nor `init_from`."""

    def adapt(self) -> None:
        """Sets what the weights of `init_from` lack for the tokens that the vocabulary gained."""

    def stages(self) -> list[Stage]:
        raise NotImplementedError

    def insights(self) -> Insights:
        return Insights()

    def picture_row(self, name: str | None) -> int:
        return self._picture_rows.get(name, NO_PICTURE) if name else NO_PICTURE

    def pair_records(
        self, direction: Direction, name: str = "pairs", bitexts: Bitexts | None = None
    ) -> Records:
        """The true pairs, unless others are given."""
        bitexts = bitexts or self.corpus.parallel
        stored = direction if direction in bitexts.by_languages else (direction[1], direction[0])
        key = f"{name}-{'-'.join(stored)}"
        if key not in self._records:
            self._records[key] = self.job.store.records(key, stored, bitexts.pairs(stored))
        return self._records[key] if stored == direction else self._records[key].reversed()

    def text_records(self, language: str, texts: list[str]) -> Records:
        pairs = [(text, text) for text in texts]
        return self.job.store.records(f"text-{language}", (language, language), pairs)

    def score_dev(self, directions: list[Direction]) -> Validation:
        """Greedy translations of the parallel dev set. The score is the mean chrF, which is
        steadier than BLEU on a few hundred sentences."""
        result, scores = Validation(0.0, {}), []
        for direction in directions:
            if not (pairs := self.corpus.dev.pairs(direction)):
                continue
            sources, references = map(list, zip(*fixed_sample(pairs, DEV_SENTENCES), strict=True))
            name, hypotheses = signature_name(direction), self.generator.texts(direction, sources)
            scores.append(chrf(hypotheses, references))
            result.values[f"dev/bleu/{name}"] = paper_bleu(hypotheses, references, direction[1])
            result.values[f"dev/chrf/{name}"] = scores[-1]
            result.samples[f"translations/{name}"] = sample_lines(sources, hypotheses)
        result.score = float(np.mean(scores)) if scores else 0.0
        return result


def fixed_sample(rows: list, most: int) -> list:
    return random.Random(0).sample(rows, most) if len(rows) > most else rows


def sample_lines(sources: list[str], translations: list[str]) -> list[str]:
    pairs = zip(sources[:SAMPLES], translations, strict=False)
    return [line for source, translation in pairs for line in (source, f"→ {translation}", "")]
