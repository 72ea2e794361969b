"""Training examples in memory, and their way into batches of similar length."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfpivot.config import TrainingConfig
from tfpivot.corpus.contents import Direction
from tfpivot.data.vocabulary import Vocabularies, framed
from tfpivot.text.limits import MAX_SENTENCE_TOKENS

NO_PICTURE = -1

# Columns with a row per example. `source` and `target` are padded ids, and a target starts with
# its language's tag. `weight` scales an example's loss; `picture` is a row of the features.
Examples = dict[str, np.ndarray]
Batch = dict[str, tf.Tensor]


def make_examples(
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | float = 1.0,
    picture: np.ndarray | int = NO_PICTURE,
) -> Examples:
    count = len(source)
    return {
        "source": source,
        "target": target,
        "weight": np.broadcast_to(np.asarray(weight, np.float32), count),
        "picture": np.broadcast_to(np.asarray(picture, np.int32), count),
    }


def tagged(ids: np.ndarray, tag: int) -> np.ndarray:
    return np.pad(ids, [(0, 0), (1, 0)], constant_values=tag)


def lengths(ids: np.ndarray) -> np.ndarray:
    return np.count_nonzero(ids, axis=1)


def select(examples: Examples, rows: np.ndarray | slice) -> Examples:
    return {name: column[rows] for name, column in examples.items()}


def encoded(texts: Batch, direction: Direction, vocabularies: Vocabularies) -> Batch:
    """Examples from `source` and `target` strings, without those that have too many tokens."""
    source, target = (
        vocabularies[language].encode(tf.convert_to_tensor(texts[side]))
        for side, language in zip(("source", "target"), direction, strict=True)
    )
    ones = tf.ones_like(source.row_lengths(), tf.int32)
    examples = {
        "source": framed(source),
        "target": framed(target, vocabularies.tag(direction[1])),
        "weight": tf.cast(ones, tf.float32),
        "picture": texts.get("picture", NO_PICTURE * ones),
    }
    longer = tf.maximum(source.row_lengths(), target.row_lengths())
    fit = tf.where(longer <= MAX_SENTENCE_TOKENS)[:, 0]
    return {name: tf.gather(column, fit) for name, column in examples.items()}


def stacked(parts: Sequence[Examples | Batch]) -> Batch:
    def join(columns: list[tf.Tensor]) -> tf.Tensor:
        if len(columns[0].shape) == 2:
            width = max(column.shape[1] for column in columns)
            columns = [tf.pad(c, [(0, 0), (0, width - c.shape[1])]) for c in columns]
        return tf.concat(columns, 0)

    return {name: join([part[name] for part in parts]) for name in parts[0]}


def in_batches(examples: Examples | Batch, size: TrainingConfig, seed: int) -> tf.data.Dataset:
    """Sorts by length, cuts into batches, and serves them in random order with no spare padding."""
    columns = {name: tf.convert_to_tensor(column) for name, column in examples.items()}
    source, target = (
        tf.math.count_nonzero(columns[side], 1, dtype=tf.int32) for side in ("source", "target")
    )
    # By the longer side only. Sorting by both would split the directions of a shared network into
    # batches of their own, and it would swing from one output language to the other.
    key = tf.maximum(source, target - 1)
    shuffled = _permutation(tf.size(key), seed)
    order = tf.gather(shuffled, tf.argsort(tf.gather(key, shuffled), stable=True))
    if size.batch_sentences:
        numbers = tf.range(tf.size(order)) // size.batch_sentences
    else:
        costs = tf.gather(key, order)
        numbers = tf.unique(tf.cumsum(costs, exclusive=True) // size.batch_tokens).idx
    batches = tf.RaggedTensor.from_value_rowids(order, numbers)

    def gather(number: tf.Tensor) -> Batch:
        # Neighbours then have like lengths on both sides, so each part of a batch trims well.
        rows = batches[number]
        rows = tf.gather(rows, tf.argsort(tf.gather(source - target, rows), stable=True))
        return trimmed({name: tf.gather(column, rows) for name, column in columns.items()})

    return tf.data.Dataset.from_tensor_slices(_permutation(batches.nrows(), seed + 1)).map(gather)


def prefetched(batches: tf.data.Dataset) -> tf.data.Dataset:
    """Without autotuning: a finished iterator waits for the tuner's thread, which can sleep on for
    many seconds."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return batches.prefetch(4).with_options(options)


def trimmed(batch: Batch) -> Batch:
    def trim(ids: tf.Tensor) -> tf.Tensor:
        ids = tf.ensure_shape(ids, [None, None])
        return ids[:, : tf.reduce_max(tf.math.count_nonzero(ids, 1))]

    return {name: trim(c) if c.shape.rank == 2 else c for name, c in batch.items()}


def _permutation(count: tf.Tensor, seed: int) -> tf.Tensor:
    return tf.argsort(tf.random.stateless_uniform([count], tf.cast([seed, 0], tf.int64)))
