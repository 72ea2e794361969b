"""The way into the search: token ids in, token ids out, as graph ops."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from tfpivot.config import DecodingConfig
from tfpivot.data.vocabulary import Vocabulary
from tfpivot.decoding import search
from tfpivot.decoding.chunks import search_in_chunks
from tfpivot.decoding.interface import StepDecoder
from tfpivot.decoding.values import VECTOR_FIELDS

VALUES = tf.TensorSpec([len(VECTOR_FIELDS)], tf.float32)
CHUNK_SENTENCES, GREEDY_CHUNK_SENTENCES = 32, 128


class Found(NamedTuple):
    """Each field is [sentences, alternatives, ...], best first."""

    tokens: tf.Tensor  # padded, with no tag
    scores: tf.Tensor  # log p over the length penalty; -inf where no alternative was found
    cut: tf.Tensor  # whether the length limit ended it
    confidence: tf.Tensor  # the mean log-probability of its tokens


class Task(NamedTuple):
    """What differs between the directions of one network."""

    source_tag: tf.Tensor | int
    target_tag: tf.Tensor | int
    values: tf.Tensor | list[float]  # `SearchValues.vector()`


class Searcher:
    """Every `source` is framed and padded, and may have no rows."""

    def __init__(
        self,
        decoder: StepDecoder,
        source: Vocabulary,
        target: Vocabulary,
        tags: list[int],
        settings: DecodingConfig | None = None,
    ) -> None:
        self.source, self.target = source, target
        self.settings = settings or DecodingConfig()
        self._search = search.Search(decoder, tags, self.settings.length_penalty)

    def best(self, source: tf.Tensor, task: Task) -> Found:
        width, tag = self.settings.beam_size, task.target_tag
        if self.settings.search == "reference":
            from tfpivot.decoding.reference import reference_beam  # slow to import

            return self._run(partial(reference_beam, self._search, tag=tag, width=width), source)
        if width == 1:
            return self.greedy(source, task)
        return self._run(partial(self._search.beam, tag=tag, width=width), source)

    def alternatives(self, source: tf.Tensor, task: Task, count: tf.Tensor | int) -> Found:
        width = tf.maximum(count, self.settings.beam_size)
        beam = partial(self._search.beam, tag=task.target_tag, width=width, wanted=count)
        return self._run(beam, source, count)

    def greedy(self, source: tf.Tensor, task: Task) -> Found:
        greedy = partial(self._search.greedy, tag=task.target_tag)
        return self._run(greedy, source, chunk_size=GREEDY_CHUNK_SENTENCES)

    def length_limits(self, source: tf.Tensor, task: Task) -> tf.Tensor:
        """The most tokens that each sentence's translation can have."""
        return search.length_limits(source)

    def cost(self, source: tf.Tensor, task: Task, count: tf.Tensor | int = 1) -> tf.Tensor:
        """The most work that each sentence can cause, in steps of one short hypothesis."""
        limits = tf.cast(self.length_limits(source, task), tf.float32)
        width = tf.cast(tf.maximum(count, self.settings.beam_size), tf.float32)
        return width * limits * (1 + limits / 64)

    def _run(
        self,
        one_chunk: Callable[[tf.Tensor], search.Found],
        source: tf.Tensor,
        count: tf.Tensor | int = 1,
        chunk_size: int = CHUNK_SENTENCES,
    ) -> Found:
        tokens, scores = tf.cond(
            tf.shape(source)[0] > 0,
            lambda: search_in_chunks(one_chunk, source, chunk_size),
            lambda: search.Found(tf.zeros([0, count, 1], tf.int32), tf.zeros([0, count])),
        )
        lengths = tf.math.count_nonzero(tokens, 2, dtype=tf.int32)
        totals = scores * search.length_penalty(lengths, self._search.alpha)
        return Found(
            tokens,
            tf.where(scores > search.UNFILLED, scores, float("-inf")),
            lengths >= search.length_limits(source)[:, None],
            totals / tf.cast(tf.maximum(lengths, 1), tf.float32),
        )
