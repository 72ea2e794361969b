"""Opening a run of format 2, whose checkpoint has format 1."""

import filecmp
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np

from tfpivot import runtime
from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import Corpus, signature_name
from tfpivot.corpus.seen import SentenceSet
from tfpivot.run.digests import reading_options, training_files
from tfpivot.run.run_folder import RunFolder
from tfpivot.run.settings import MINUTES, STEPS, Settings
from tfpivot.training.budget import Budget
from tfpivot.training.checkpoint import Checkpoint
from tfpivot.training.position import Position
from tfpivot.training.schedule import Headway

LEAST_KNOWN_SHARE = 0.5  # of the sentences in files that have moved
LAST_RESTART = 0.99
DECODED_AT_ONCE = 10_000


def migrate(checkpoint: Checkpoint, settings: Settings) -> None:
    """Its optimiser's state belonged to a stage's objectives and not to weights, and is left."""
    position, groups = checkpoint.position, checkpoint.groups
    position.adopt(Budget(settings[MINUTES], settings[STEPS], settings["training.max_epochs"]))
    groups.pop("optimiser", None)
    shares = _shares_of_replaced_stages(settings)
    if not shares:
        position.stages_done = [result.name for result in position.results]
        if (here := position.stage) and here.round:
            here.steps_per_round = (here.step - here.batch) // here.round
    elif not position.finished:
        position.carried = Headway.restarting_at(min(_progress(position, shares), LAST_RESTART))
        position.stage, checkpoint.groups = None, {"weights": groups["weights"]}


def _shares_of_replaced_stages(settings: Settings) -> list[float]:
    """Those that the recipe's one stage replaces. The papers' stages are still there."""
    first = 0.0
    if settings["method"] == "grounded":
        first = settings["recipe.word_by_word_share"]
    elif (settings["method"], settings["triangle.recipe"]) == ("triangle", "shared"):
        first = settings["triangle.pretrain_share"]
    elif (settings["method"], settings["network.shared"]) != ("supervised", True):
        return []
    return [first, 1 - first] if first else [1.0]


def _progress(position: Position, shares: list[float]) -> float:
    done = len(position.results)
    if not (here := position.stage):
        return sum(shares[:done])
    return sum(shares[:done]) + shares[done] * here.schedule.progress(here.step, position.seconds)


def has_same_files(run: RunFolder, config: Config, corpus: Corpus, seen: SentenceSet) -> bool:
    """It has digests only of cleaned rows, and the cleaning has changed since. So this goes by
    the files that it names and, where they have been touched or moved, by their sentences."""
    before = load_config(run.config).data
    if reading_options(before) != reading_options(config.data):
        return False
    began, least_known = run.identity.stat().st_mtime, 0.0
    for then, now in zip(training_files(before), training_files(config.data), strict=True):
        if not then.exists():
            least_known = max(least_known, LEAST_KNOWN_SHARE)
        elif then.is_file() and not filecmp.cmp(then, now, shallow=False):
            return False
        elif then.stat().st_mtime > began:
            least_known = 1.0
    known = [
        seen.meets([language], [(text,) for text in corpus.training_text(language)])
        for language in seen.by_language
    ]
    return not known or np.concatenate(known).mean() >= least_known


def keep_to_languages(corpus: Corpus, run: RunFolder) -> None:
    """Its method passed over data in other languages, for which its vocabulary has no tag."""
    groups = json.loads(run.vocabulary.read_bytes())["vocabularies"]
    known = {language for group in groups for language in group["languages"]}
    by_language: list[dict[str, Any]] = [corpus.captions, corpus.dev_captions, corpus.monolingual]
    for texts in by_language:
        for language in texts.keys() - known:
            del texts[language]
    for bitexts in (corpus.parallel, corpus.dev, corpus.dictionary):
        bitexts.by_languages = {
            pair: rows for pair, rows in bitexts.by_languages.items() if known.issuperset(pair)
        }


def sentences_in_records(run: RunFolder) -> SentenceSet:
    by_language: defaultdict[str, set[str]] = defaultdict(set)
    for language, texts in recorded_texts(run):
        by_language[language].update(texts)
    seen = SentenceSet()
    for language, distinct in by_language.items():
        seen.add([language], [(text,) for text in distinct])
    return seen


def recorded_texts(run: RunFolder) -> Iterator[tuple[str, list[str]]]:
    runtime.start_tensorflow_for_small_ops()
    import tensorflow as tf

    from tfpivot.data.vocabulary import Vocabularies
    from tfpivot.training.devices import available_devices

    available_devices()  # workers must meet before any op runs
    vocabularies = Vocabularies.from_json(run.vocabulary.read_text("utf-8"))
    ids = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)
    for shard in run.records.glob("*/*/*.tfrecord"):
        if shard.parent.name == "partial":
            continue
        # Records of pairs are named after their directions. In others, the source is the target.
        sources = {
            target: source
            for source, target in permutations(vocabularies.languages, 2)
            if f"-{signature_name((source, target))}-" in f"-{shard.parents[1].name}-"
        }
        for serialised in tf.data.TFRecordDataset(str(shard)).batch(DECODED_AT_ONCE):
            parsed = tf.io.parse_example(serialised, {"source": ids, "target": ids})
            source, target = (
                parsed[side].numpy().astype(np.int32) for side in ("source", "target")
            )
            for language in vocabularies.languages:
                rows = target[:, 0] == vocabularies.tag(language)
                yield language, vocabularies[language].texts(target[rows, 1:])
                if other := sources.get(language):
                    yield other, vocabularies[other].texts(source[rows])
