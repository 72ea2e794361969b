"""Encoded examples as sharded TFRecords, rebuilt only when their text or vocabulary changes."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from tfpivot.config import TrainingConfig
from tfpivot.corpus.contents import Direction, Pair
from tfpivot.data.examples import NO_PICTURE, Batch, Examples, concatenate, in_batches
from tfpivot.data.vocabulary import Vocabularies
from tfpivot.errors import UserError
from tfpivot.text.limits import MAX_SENTENCE_TOKENS

log = logging.getLogger(__name__)

FORMAT = 1
SHARD_EXAMPLES = 10_000
WINDOW_EXAMPLES = 30_000  # sorted by length together


class Texts(NamedTuple):
    """Pairs to encode. Text in one language is paired with itself."""

    direction: Direction
    pairs: Sequence[Pair]
    pictures: Sequence[int] | None = None


@dataclass(frozen=True)
class Records:
    """Examples in one fixed random order."""

    shards: list[Path]  # each named <number>-<examples>.tfrecord

    @property
    def counts(self) -> list[int]:
        return [int(shard.stem.split("-")[1]) for shard in self.shards]

    @property
    def count(self) -> int:
        return sum(self.counts)

    def batches(self, size: TrainingConfig, seed: int) -> tf.data.Dataset:
        """One pass."""
        order = np.random.default_rng(seed).permutation(len(self.shards))
        records = tf.data.TFRecordDataset([str(self.shards[n]) for n in order])
        windows = records.batch(WINDOW_EXAMPLES).map(_parse).prefetch(1)
        return windows.flat_map(lambda window: in_batches(window, size, seed))

    def slice(self, start: int, count: int) -> Examples:
        """`count` examples from `start` on, going round as often as needed."""
        ends = np.cumsum(self.counts)
        parts = []
        while count > 0:
            start %= self.count
            shard = int(np.searchsorted(ends, start, side="right"))
            taken = int(min(count, ends[shard] - start))
            records = tf.data.TFRecordDataset(str(self.shards[shard]))
            records = records.skip(int(start - ends[shard] + self.counts[shard])).take(taken)
            parsed = _parse(records.batch(taken).get_single_element())
            parts.append({name: column.numpy() for name, column in parsed.items()})
            start, count = start + taken, count - taken
        return concatenate(parts)


class RecordStore:
    def __init__(self, folder: Path, vocabularies: Vocabularies) -> None:
        self._folder, self._vocabularies = folder, vocabularies

    def records(self, name: str, parts: Sequence[Texts]) -> Records:
        folder = self._folder / name / self._fingerprint(parts)
        if not folder.is_dir():
            shutil.rmtree(folder.parent, ignore_errors=True)
            partial = folder.with_name("partial")
            partial.mkdir(parents=True)
            self._write(name, parts, partial)
            partial.rename(folder)
        records = Records(sorted(folder.glob("*.tfrecord")))
        if not records.count:
            raise UserError(
                f"{name}: no sentence has at most {MAX_SENTENCE_TOKENS} tokens; "
                "split the text into sentences"
            )
        return records

    def _fingerprint(self, parts: Sequence[Texts]) -> str:
        digest = hashlib.sha256(f"{FORMAT}{self._vocabularies.to_json()}".encode())
        for direction, pairs, pictures in parts:
            digest.update(repr((direction, pictures)).encode())
            for source, target in pairs:
                digest.update(f"{source}\t{target}\n".encode())
        return digest.hexdigest()[:16]

    def _write(self, name: str, parts: Sequence[Texts], folder: Path) -> None:
        total = sum(len(part.pairs) for part in parts)
        shards = -(-total // SHARD_EXAMPLES)
        rng = np.random.default_rng(0)
        orders = [rng.permutation(len(part.pairs)) for part in parts]
        written = 0
        for shard in tqdm(range(shards), f"Writing {name}", unit="shard", delay=2, disable=None):
            examples = [
                example
                for part, order in zip(parts, orders, strict=True)
                for example in self._serialise(part, order[shard::shards])
            ]
            with tf.io.TFRecordWriter(str(folder / f"{shard:05}-{len(examples)}.tfrecord")) as file:
                for n in rng.permutation(len(examples)):
                    file.write(examples[n])
            written += len(examples)
        if written < total:
            log.info(
                "%s: left out %d of over %d tokens.", name, total - written, MAX_SENTENCE_TOKENS
            )

    def _serialise(self, part: Texts, rows: np.ndarray) -> list[bytes]:
        if not len(rows):
            return []
        tag = self._vocabularies.tag(part.direction[1])
        sources = self._vocabularies[part.direction[0]].ids([part.pairs[n][0] for n in rows])
        targets = self._vocabularies[part.direction[1]].ids([part.pairs[n][1] for n in rows], tag)
        serialised = []
        for row, source, target in zip(rows, sources, targets, strict=True):
            source, target = source[source > 0], target[target > 0]
            if max(len(source) - 1, len(target) - 2) <= MAX_SENTENCE_TOKENS:
                example = tf.train.Example()
                features = example.features.feature
                features["source"].int64_list.value.extend(source.tolist())
                features["target"].int64_list.value.extend(target.tolist())
                if part.pictures is not None:
                    features["picture"].int64_list.value.append(part.pictures[row])
                serialised.append(example.SerializeToString())
        return serialised


def _parse(serialised: tf.Tensor) -> Batch:
    ids = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)
    picture = tf.io.FixedLenFeature([], tf.int64, NO_PICTURE)
    parsed = tf.io.parse_example(serialised, {"source": ids, "target": ids, "picture": picture})
    columns = {name: tf.cast(column, tf.int32) for name, column in parsed.items()}
    return columns | {"weight": tf.ones_like(serialised, tf.float32)}
