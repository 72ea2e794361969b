"""The whole recipe of `train`: vocabulary, records, stages, export, scores and report."""

import logging
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.corpus.image_features import ImageFeatures, load_features
from tfpivot.data.records import RecordStore
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.networks.translators import named_weights
from tfpivot.run.closing import closing_tokens
from tfpivot.run.exporting import up_to_date_export
from tfpivot.run.fine_tuning import start_from, with_new_letters
from tfpivot.run.methods import method_of
from tfpivot.run.opening import Opened
from tfpivot.run.outcome import write_outcome
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.clock import Clock
from tfpivot.training.devices import available_devices
from tfpivot.training.loop import Trainer
from tfpivot.training.method import Job, Method
from tfpivot.training.position import Position
from tfpivot.training.summaries import Summaries

log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    method: Method
    position: Position
    summaries: Summaries


def run_training(opened: Opened, clock: Clock) -> dict[str, Any]:
    """Returns the metrics, which only the chief among workers has."""
    run, config, corpus = opened.run, opened.config, opened.corpus
    with fitted(opened, clock) as (method, position, summaries):
        if not method.job.devices.is_chief:
            return {}
        version = up_to_date_export(run, config, corpus)
        log.info("Exported %s. Scoring it.", version)
        insights = method.insights()
        if insights.space:
            summaries.project(insights.space)
        return write_outcome(opened, version, position, insights, method.job.features)


@contextmanager
def fitted(opened: Opened, clock: Clock) -> Iterator[Fitted]:
    """Trains or resumes to the end. The run stays locked while the result is in use."""
    run, config, corpus = opened.run, opened.config, opened.corpus
    devices, trains = available_devices(), not opened.start.position.finished
    if trains and config.preset == "gpu":
        devices.require_gpu()
    with ExitStack() as stack:
        stack.enter_context(_naming_a_full_disk(run))
        # Other workers read the chief's checkpoint, and keep all else in a folder of their own.
        own = run
        if not devices.is_chief:
            own = RunFolder(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(own.locked())
        stack.enter_context(opened.recorded_in(own))
        init_from = None if opened.resumes else config.training.init_from
        earlier = RunFolder(init_from) if init_from else None
        vocabularies = _vocabularies(opened, own, earlier)
        opened.inspection.count_tokens(partial(_token_counts, vocabularies))
        log.info("%s", "\n".join(opened.inspection.summary_lines()))
        store = RecordStore(own.records, vocabularies)
        job = Job(config, corpus, _features(config, own), vocabularies, store, devices, own)
        summaries = stack.enter_context(closing(Summaries(own.tensorboard)))

        # Keras seeds its initialisers from this. Seeding TensorFlow would drop loaded vocabularies.
        random.seed(config.seed)
        policy = devices.dtype_policy(config)
        with devices.strategy.scope(), _dtype_policy(policy):
            method = method_of(config)(job)
        weights = named_weights(method.models())
        if earlier:
            start_from(earlier, weights)
            method.adapt()
        elif not opened.resumes:
            method.start()
        scored = closing_tokens(config, corpus)
        trainer = Trainer(
            config, devices, weights, summaries, run.checkpoint, opened.start, clock, scored
        )
        if trains:
            log.info("%s", devices.describe(config))
            trainer.train(method.stages())
        else:
            log.info("%s has finished training. With a larger budget it trains on.", run.path)
        yield Fitted(method, trainer.position, summaries)


def _vocabularies(opened: Opened, own: RunFolder, earlier: RunFolder | None) -> Vocabularies:
    config, corpus = opened.config, opened.corpus
    method = method_of(config)
    texts = method.texts(config, corpus)
    source = opened.run if opened.resumes else earlier or own
    if source.vocabulary.exists() or source.checkpoint.exists():
        vocabularies = Vocabularies.from_json(source.vocabulary.read_text("utf-8"))
    else:
        vocabularies = Vocabularies.learn(
            texts, config.vocabulary, config.network.kind == "transformer", method.plants_slots
        )
    if missing := sorted(set(texts) - set(vocabularies.languages)):
        raise UserError(
            f"training.init_from: {source.path} knows {', '.join(vocabularies.languages)}, "
            f"but not {', '.join(missing)}; train without it"
        )
    if earlier:
        vocabularies = with_new_letters(vocabularies, texts, config.vocabulary)
    write_text(own.vocabulary, vocabularies.to_json())
    return vocabularies


def _token_counts(vocabularies: Vocabularies, language: str, texts: list[str]) -> list[int]:
    if language not in vocabularies.languages:
        return [0] * len(texts)
    return (
        vocabularies[language].encode(tf.constant(texts, tf.string)).row_lengths().numpy().tolist()
    )


def _features(config: Config, run: RunFolder) -> ImageFeatures | None:
    images = config.data.images
    if not images or not config.uses_pictures:
        return None
    if not images.is_dir():
        return load_features(images)
    # In its own process: a backbone wants all cores for each op, and its memory is then given back.
    command = [
        "-m",
        "tfpivot.features",
        str(images),
        "--out",
        str(run.features),
        "--backbone",
        config.data.backbone,
    ]
    if subprocess.run(
        [sys.executable, *command], stdout=subprocess.DEVNULL, check=False
    ).returncode:
        raise UserError(f"no features could be made from {images}; the cause is above")
    return load_features(run.features)


@contextmanager
def _dtype_policy(policy: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


@contextmanager
def _naming_a_full_disk(run: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, tf.errors.ResourceExhaustedError) as error:
        if "No space left" not in str(error):
            raise
        raise UserError(
            f"the disk that holds {run.path} is full. The last checkpoint is intact; "
            "free some space and run the same command"
        ) from error
