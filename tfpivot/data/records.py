"""Pairs of text as sharded TFRecords, rebuilt only when their text or vocabulary changes. They are
cut into tokens as they are read, so one copy serves both directions."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from tfpivot.config import TrainingConfig
from tfpivot.corpus.contents import Direction, Pair
from tfpivot.data.examples import NO_PICTURE, Batch, Examples, encoded, in_batches
from tfpivot.data.vocabulary import Vocabularies, Vocabulary
from tfpivot.errors import UserError
from tfpivot.text.limits import MAX_SENTENCE_TOKENS
from tfpivot.text.profile import Profile
from tfpivot.text.training_text import slotted

FORMAT = 2
SHARD_ROWS = PROFILED_ROWS = 10_000
WINDOW_ROWS = 30_000  # sorted by length together


@dataclass(frozen=True)
class Records:
    """Pairs in one fixed random order. Text in one language is paired with itself."""

    shards: list[Path]  # each named <number>-<rows>.tfrecord
    direction: Direction
    vocabularies: Vocabularies
    columns: tuple[str, str] = ("first", "second")  # of the source and the target

    @property
    def counts(self) -> list[int]:
        return [int(shard.stem.split("-")[1]) for shard in self.shards]

    @property
    def count(self) -> int:
        return sum(self.counts)

    def reversed(self) -> Self:
        return replace(self, direction=self.direction[::-1], columns=self.columns[::-1])

    def texts(self, start: int, count: int) -> Batch:
        """`count` pairs of text from `start` on, going round as often as needed."""
        ends = np.cumsum(self.counts)
        start %= self.count
        first = int(np.searchsorted(ends, start, side="right"))
        records = tf.data.TFRecordDataset(list(map(str, self.shards[first:] + self.shards[:first])))
        skipped = int(start - ends[first] + self.counts[first])
        window = records.repeat().skip(skipped).take(count).batch(count)
        return self._parse(window.get_single_element())

    def pairs(self, start: int, count: int) -> list[Pair]:
        texts = self.texts(start, count)
        rows = zip(texts["source"].numpy(), texts["target"].numpy(), strict=True)
        return [(source.decode(), target.decode()) for source, target in rows]

    def slice(self, start: int, count: int) -> Examples:
        examples = encoded(self.texts(start, count), self.direction, self.vocabularies)
        return {name: column.numpy() for name, column in examples.items()}

    def batches(self, size: TrainingConfig, seed: int) -> tf.data.Dataset:
        """One pass."""
        order = np.random.default_rng(seed).permutation(len(self.shards))
        records = tf.data.TFRecordDataset([str(self.shards[n]) for n in order])
        windows = records.batch(WINDOW_ROWS).map(
            lambda rows: encoded(self._parse(rows), self.direction, self.vocabularies)
        )
        return windows.prefetch(1).flat_map(lambda window: in_batches(window, size, seed))

    def _parse(self, serialised: tf.Tensor) -> Batch:
        text, picture = (
            tf.io.FixedLenFeature([], tf.string),
            tf.io.FixedLenFeature([], tf.int64, NO_PICTURE),
        )
        parsed = tf.io.parse_example(
            serialised, {"first": text, "second": text, "picture": picture}
        )
        source, target = (parsed[column] for column in self.columns)
        return {"source": source, "target": target, "picture": tf.cast(parsed["picture"], tf.int32)}


class RecordStore:
    def __init__(self, folder: Path, vocabularies: Vocabularies) -> None:
        self._folder, self._vocabularies = folder, vocabularies

    def records(
        self, name: str, direction: Direction, pairs: Sequence[Pair], pictures: Sequence[int] = ()
    ) -> Records:
        digest = hashlib.sha256(
            repr((FORMAT, self._vocabularies.to_json(), direction, pictures)).encode()
        )
        for source, target in pairs:
            digest.update(f"{source}\t{target}\n".encode())
        folder = self._folder / name / digest.hexdigest()[:16]
        if not folder.is_dir():
            shutil.rmtree(folder.parent, ignore_errors=True)
            partial = folder.with_name("partial")
            partial.mkdir(parents=True)
            self._write(partial, direction, pairs, pictures)
            partial.rename(folder)
        records = Records(sorted(folder.glob("*.tfrecord")), direction, self._vocabularies)
        if not records.count:
            raise UserError(
                f"{name}: no sentence has at most {MAX_SENTENCE_TOKENS} tokens; "
                "split the text into sentences"
            )
        return records

    def _write(
        self, folder: Path, direction: Direction, pairs: Sequence[Pair], pictures: Sequence[int]
    ) -> None:
        shards = -(-len(pairs) // SHARD_ROWS)
        order = np.random.default_rng(0).permutation(len(pairs))
        has_slots = bool(self._vocabularies[direction[0]].slot_ids())
        sample = [pairs[n] for n in order[:PROFILED_ROWS]] if has_slots else []
        marks = "".join(Profile.learn(side).letter_marks for side in zip(*sample, strict=True))
        title = f"Writing {folder.parent.name}"
        for shard in tqdm(range(shards), title, unit="shard", delay=2, disable=None):
            rows = order[shard::shards]
            for side, language in enumerate(direction):
                rows = rows[
                    fit_the_limit([pairs[n][side] for n in rows], self._vocabularies[language])
                ]
            with tf.io.TFRecordWriter(str(folder / f"{shard:05}-{len(rows)}.tfrecord")) as file:
                for row in rows:
                    first, second = pairs[row]
                    if has_slots:
                        first, second = slotted(first, second, marks)
                    example = tf.train.Example()
                    features = example.features.feature
                    features["first"].bytes_list.value.append(first.encode())
                    features["second"].bytes_list.value.append(second.encode())
                    if pictures:
                        features["picture"].int64_list.value.append(pictures[row])
                    file.write(example.SerializeToString())


def fit_the_limit(texts: Sequence[str], vocabulary: Vocabulary) -> np.ndarray:
    """Which texts have few enough tokens. A short one need not be cut to know."""
    fit = np.array([2 * len(text.encode()) < MAX_SENTENCE_TOKENS for text in texts], bool)
    if doubtful := [text for text, sure in zip(texts, fit, strict=True) if not sure]:
        fit[~fit] = vocabulary.encode(tf.constant(doubtful)).row_lengths() <= MAX_SENTENCE_TOKENS
    return fit
