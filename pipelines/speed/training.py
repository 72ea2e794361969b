"""Our training step and input pipeline beside a plain PyTorch loop, both from fresh weights."""

import time
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from pipelines.speed.pytorch_loop import PyTorchLoop
from pipelines.speed.turns import Row, rate_row, take_turns
from tfpivot.config import Config
from tfpivot.corpus.contents import Direction
from tfpivot.data.records import Records
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.networks.network import Network
from tfpivot.networks.translators import build_networks
from tfpivot.run.run_folder import RunFolder
from tfpivot.training.devices import Devices
from tfpivot.training.likelihood import Likelihood
from tfpivot.training.stage import Stage, Validation, compile_step

WARM_UP_STEPS = 3
LEARNING_RATE = 1e-4  # safe with no schedule


class OurLoop:
    """What the trainer does at each step of a supervised stage."""

    def __init__(self, network: Network, config: Config, batches: tf.data.Dataset) -> None:
        objective, devices = Likelihood(network, config.training.label_smoothing), Devices()
        objective.prepare(config.training, devices)
        named = tf.data.Dataset.zip({"loss": batches})
        stage = Stage("speed", 1, {"loss": objective}, lambda *_: named, lambda: Validation(0, {}))
        self._step = compile_step(stage, devices, named.element_spec)
        self._batches, self._number = iter(named.prefetch(4)), 0
        self.waits: list[float] = []

    def train(self, steps: int) -> None:
        for _ in range(steps):
            asked = time.perf_counter()
            batch = next(self._batches)
            self.waits.append(time.perf_counter() - asked)
            self._number += 1
            for value in self._step(batch, LEARNING_RATE, self._number).values():
                float(value)


def compare_training(
    run: RunFolder, config: Config, direction: Direction, steps: int, repeats: int
) -> list[Row]:
    vocabularies = Vocabularies.from_json(run.vocabulary.read_text("utf-8"))
    one_pass = _largest_records(run, direction, vocabularies).batches(config.training, config.seed)
    steps_in_pass = int(one_pass.reduce(0, lambda count, _: count + 1))
    batches = one_pass.repeat().take(WARM_UP_STEPS + steps * repeats)
    copies = [(batch["source"], batch["target"]) for batch in batches.as_numpy_iterator()]
    counts = [np.count_nonzero(target[:, 1:]) for _, target in copies[WARM_UP_STEPS:]]
    tokens = np.reshape(counts, (repeats, steps)).sum(1).tolist()

    policy = Devices().dtype_policy(config)
    keras.config.set_dtype_policy(policy)
    plain = config.network.model_copy(update={"lexical_bias": False})  # as PyTorch's is
    network = build_networks(plain, vocabularies, [direction])[direction]
    theirs = PyTorchLoop(config, network.target_size, LEARNING_RATE, copies)
    theirs.train(WARM_UP_STEPS)
    ours = OurLoop(network, config, one_pass.repeat())
    ours.train(WARM_UP_STEPS)
    our_seconds, their_seconds = take_turns(
        [partial(ours.train, steps), partial(theirs.train, steps)], repeats
    )

    # Each pass starts with a wait for its first window, so every turn bears its share of one.
    start_up = ours.waits[0] * steps / steps_in_pass
    our_seconds = [seconds + start_up for seconds in our_seconds]
    waiting = (sum(ours.waits[WARM_UP_STEPS:]) + start_up * repeats) / sum(our_seconds)
    return [
        rate_row("Target tokens a second", tokens, our_seconds, their_seconds),
        ["Time waiting for input", f"{waiting:.1%}", "batches in memory", ""],
        ["Precision", policy, "float32", ""],
        ["Weights", f"{network.count_params():,}", f"{theirs.weight_count:,}", ""],
    ]


def _largest_records(run: RunFolder, direction: Direction, vocabularies: Vocabularies) -> Records:
    """Whatever their languages: a Transformer has one vocabulary for all."""
    shards = (sorted(folder.glob("*.tfrecord")) for folder in run.records.glob("*/*"))
    stored = [Records(files, direction, vocabularies) for files in shards]
    if not any(records.count for records in stored):
        raise UserError(f"{run.records} holds no training records; pass --only decoding")
    return max(stored, key=lambda records: records.count)
