"""The whole recipe of `train`: vocabulary, records, stages, export, scores and report."""

import logging
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfpivot.config import Config
from tfpivot.config.file import load_config
from tfpivot.corpus.contents import Corpus
from tfpivot.corpus.image_features import ImageFeatures, load_features
from tfpivot.data.records import RecordStore
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.files import write_text
from tfpivot.networks.translators import named_weights
from tfpivot.recipe.sizing import sized
from tfpivot.run.exporting import up_to_date_export
from tfpivot.run.methods import method_of
from tfpivot.run.outcome import write_outcome
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.checkpoint import Checkpoint, Position, restore
from tfpivot.training.devices import available_devices
from tfpivot.training.loop import Trainer
from tfpivot.training.method import Job, Method
from tfpivot.training.summaries import Summaries

log = logging.getLogger(__name__)


class Fitted(NamedTuple):
    method: Method
    position: Position
    summaries: Summaries


def run_training(
    config: Config, corpus: Corpus, data_summary: list[str], run: RunFolder, started: float
) -> dict[str, Any]:
    """Returns the metrics, which only the chief among workers has."""
    for line in data_summary:
        log.info("%s", line)
    with fitted(config, corpus, run, started) as (method, position, summaries):
        if not method.job.devices.is_chief:
            return {}
        version = up_to_date_export(run, config, corpus)
        log.info("Exported %s. Scoring it.", version)
        insights = method.insights()
        if insights.space:
            summaries.project(insights.space)
        return write_outcome(run, version, config, corpus, data_summary, position, insights)


@contextmanager
def fitted(config: Config, corpus: Corpus, run: RunFolder, started: float) -> Iterator[Fitted]:
    """Trains or resumes to the end. The run stays locked while the result is in use."""
    devices = available_devices()
    if config.preset == "gpu":
        devices.require_gpu()
    with ExitStack() as stack:
        stack.enter_context(_naming_a_full_disk(run))
        # Other workers read the chief's checkpoint, and keep all else in a folder of their own.
        own = run
        if not devices.is_chief:
            own = RunFolder(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(own.locked())
        config = sized(config, corpus)
        own.open(config, corpus)
        resumed = Checkpoint.read(run.checkpoint) if run.checkpoint.exists() else None
        earlier = None if resumed else _earlier_run(config)
        vocabularies = _vocabularies(config, corpus, own, run if resumed else earlier or own)
        store = RecordStore(own.records, vocabularies)
        job = Job(config, corpus, _features(config, own), vocabularies, store, devices, own)
        summaries = stack.enter_context(closing(Summaries(own.tensorboard)))

        # Keras seeds its initialisers from this. Seeding TensorFlow would drop loaded vocabularies.
        random.seed(config.seed)
        policy = devices.dtype_policy(config.training.precision)
        with devices.strategy.scope(), _dtype_policy(policy):
            method = method_of(config)(job)
        weights = named_weights(method.models())
        if earlier:
            _start_from(earlier, weights)
        elif not resumed:
            method.start()
        trainer = Trainer(config, devices, weights, summaries, run.checkpoint, resumed, started)
        if not trainer.position.finished:
            log.info("%s", devices.describe(config.training.precision))
            trainer.train(method.stages())
        yield Fitted(method, trainer.position, summaries)


def _earlier_run(config: Config) -> RunFolder | None:
    if not config.training.init_from:
        return None
    earlier = RunFolder.trained(config.training.init_from)
    before = load_config(earlier.config).network.model_dump(exclude={"dropout"})
    if unlike := [
        f"network.{key}: {was}"
        for key, was in before.items()
        if getattr(config.network, key) != was
    ]:
        raise UserError(
            f"training.init_from: {earlier.path} has another network. Set {', '.join(unlike)}"
        )
    return earlier


def _vocabularies(
    config: Config, corpus: Corpus, own: RunFolder, source: RunFolder
) -> Vocabularies:
    method = method_of(config)
    texts = method.texts(config, corpus)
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
    write_text(own.vocabulary, vocabularies.to_json())
    return vocabularies


def _start_from(earlier: RunFolder, weights: dict[str, keras.Variable]) -> None:
    stored = Checkpoint.read(earlier.checkpoint).groups["weights"]
    fitting = {
        name: w for name, w in weights.items() if name in stored and stored[name].shape == w.shape
    }
    if not fitting:
        raise UserError(f"training.init_from: {earlier.path} has no network for these directions")
    restore(fitting, stored)
    log.info(
        "Starting from %d of %d weight tensors of %s.", len(fitting), len(weights), earlier.path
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
