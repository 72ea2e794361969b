"""The way into the search: token ids in, token ids out, as graph ops."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from tfpivot.config import DecodingConfig
from tfpivot.data.tokens import END
from tfpivot.data.vocabulary import Vocabulary
from tfpivot.decoding.beam import beam_search
from tfpivot.decoding.chunks import on_one_thread, search_in_chunks
from tfpivot.decoding.greedy import greedy_search
from tfpivot.decoding.interface import Candidates, Found, StepDecoder, Values
from tfpivot.decoding.output_layer import OutputLayer
from tfpivot.decoding.reranking import CANDIDATES, reranked
from tfpivot.decoding.rules import Rules, length_limits, token_counts
from tfpivot.decoding.scores import score
from tfpivot.decoding.slots import MOST_ADDED, Slots
from tfpivot.decoding.spelling import Spelling
from tfpivot.decoding.stepping import Sentences, Stepper
from tfpivot.decoding.values import VECTOR_FIELDS, SearchValues, chosen_values

VALUES = tf.TensorSpec([len(VECTOR_FIELDS)], tf.float32)
_NUMBER, _ROWS = tf.TensorSpec([], tf.int32), tf.TensorSpec([None, None], tf.int32)
_FOUND = Found(
    tf.TensorSpec([None] * 3, tf.int32),
    *(tf.TensorSpec([None] * 2, dtype) for dtype in (tf.float32, tf.bool, tf.float32)),
)
CACHE_DOUBLING = 64  # at this many tokens, copying its cache doubles the work of a hypothesis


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
        self._decoder, self._output = decoder, OutputLayer(decoder.output_vectors, tags)
        self._spelling = Spelling(target.pieces())
        self._source_spelling = self._spelling if source is target else Spelling(source.pieces())
        self._slots = Slots(source, target)
        self._rules = Rules(self._spelling, self._slots, self._output.size)
        self.may_rerank = source is target and "reverse_weight" not in chosen_values(self.settings)
        # One trace serves the best translation, the alternatives and tuning.
        task = Task(_NUMBER, _NUMBER, VALUES)
        self._beam = on_one_thread(self._beam_chunk, [_ROWS, task, _NUMBER, _NUMBER])
        self._rerank = on_one_thread(self._rerank_chunk, [_ROWS, task, _FOUND, _NUMBER])

    def best(self, source: tf.Tensor, task: Task) -> Found:
        if self.settings.search == "reference":
            from tfpivot.decoding.reference import reference_beam  # slow to import

            width = SearchValues().obeying(self.settings).beam_size
            return self.run(partial(reference_beam, width=width), source, task, width)
        if self.settings.beam_size == 1:
            return self.greedy(source, task)
        return self.alternatives(source, task, 1)

    def alternatives(self, source: tf.Tensor, task: Task, count: tf.Tensor | int) -> Found:
        width = self._width(task, count)
        task = task._replace(values=tf.convert_to_tensor(task.values, tf.float32))
        reranks = self._values(task).reverse_weight > 0

        def search(chunk: tf.Tensor) -> Found:
            if not self.may_rerank:
                return self._beam(chunk, task, width, count)
            candidates = tf.where(reranks, tf.clip_by_value(CANDIDATES, count, width), count)
            found = self._beam(chunk, task, width, candidates)
            return tf.cond(reranks, lambda: self._rerank(chunk, task, found, count), lambda: found)

        return self._in_chunks(search, source, task, width, count)

    def greedy(self, source: tf.Tensor, task: Task) -> Found:
        return self.run(greedy_search, source, task, 1)

    def run(
        self,
        search: Callable[[Stepper, Sentences], Candidates],
        source: tf.Tensor,
        task: Task,
        width: int,
    ) -> Found:
        """Any search that follows `width` hypotheses and gives one translation."""
        return self._in_chunks(partial(self._chunk, search, task=task), source, task, width, 1)

    def length_limits(self, source: tf.Tensor, task: Task) -> tf.Tensor:
        """The most tokens that the search writes for each sentence."""
        return length_limits(source, self._values(task))

    def cost(self, source: tf.Tensor, task: Task, count: tf.Tensor | int = 1) -> tf.Tensor:
        """The most work that each sentence can cause, in steps of one short hypothesis."""
        limits = tf.cast(self.length_limits(source, task), tf.float32)
        width = tf.cast(self._width(task, count), tf.float32)
        passes = tf.where(self._values(task).reverse_weight > 0, 2.0, 1.0)
        return passes * width * limits * (1 + limits / CACHE_DOUBLING)

    def _in_chunks(
        self,
        search: Callable[[tf.Tensor], Found],
        source: tf.Tensor,
        task: Task,
        width: tf.Tensor | int,
        wanted: tf.Tensor | int,
    ) -> Found:
        limits = self.length_limits(source, task)
        shape = [tf.size(limits), wanted]
        length = tf.maximum(tf.reduce_max(limits), 0) + MOST_ADDED
        zeros = tf.zeros(shape)
        nothing = Found(tf.zeros([*shape, length], tf.int32), zeros, zeros > 0, zeros)

        def padded(chunk: tf.Tensor) -> Found:
            found = search(chunk)
            padding = [[0, 0], [0, 0], [0, length - tf.shape(found.tokens)[2]]]
            return found._replace(tokens=tf.pad(found.tokens, padding))

        return search_in_chunks(padded, source, limits, width, nothing)

    def _beam_chunk(
        self, source: tf.Tensor, task: Task, width: tf.Tensor, wanted: tf.Tensor
    ) -> Found:
        return self._chunk(partial(beam_search, width=width, wanted=wanted), source, task)

    def _rerank_chunk(
        self, source: tf.Tensor, task: Task, found: Found, wanted: tf.Tensor
    ) -> Found:
        return reranked(self._stepper(task.source_tag, self._values(task)), source, found, wanted)

    def _chunk(
        self, search: Callable[[Stepper, Sentences], Candidates], source: tf.Tensor, task: Task
    ) -> Found:
        values = self._values(task)
        stepper = self._stepper(task.target_tag, values)
        bounds = self._rules.bounds(source, values)
        tokens, totals, cut = search(stepper, Sentences(*self._decoder.start(source), bounds))
        lengths = token_counts(tokens) + 1
        scores = score(totals, lengths, bounds.usual, values)
        return Found(self._mended(tokens, source, values), scores, cut, totals / lengths)

    def _mended(self, tokens: tf.Tensor, source: tf.Tensor, values: Values) -> tf.Tensor:
        """With no slot missing, no loop inside a word, and END."""
        count, wanted, _ = tf.unstack(tf.shape(tokens))
        rows = tf.reshape(tokens, [count * wanted, -1])
        rows = rows[:, : tf.maximum(tf.cast(tf.reduce_max(token_counts(rows)), tf.int32), 1)]
        sentence = tf.range(count * wanted) // wanted
        if self._slots.ids:
            rows = self._slots.completed(rows, tf.gather(self._slots.bias(source), sentence))
        allowed = tf.maximum(self._source_spelling.copies(source), values.letter_copies)
        rows = self._spelling.without_stutter(rows, tf.gather(allowed, sentence))
        rows = tf.pad(rows, [[0, 0], [0, 1]])
        rows += tf.one_hot(tf.math.count_nonzero(rows, 1), tf.shape(rows)[1], END, 0)
        return tf.reshape(rows, [count, wanted, -1])

    def _stepper(self, tag: tf.Tensor | int, values: Values) -> Stepper:
        return Stepper(self._decoder, self._output, self._rules, tag, values)

    def _width(self, task: Task, count: tf.Tensor | int) -> tf.Tensor:
        return tf.maximum(count, tf.cast(self._values(task).beam_size, tf.int32))

    def _values(self, task: Task) -> Values:
        return Values(task.values, **chosen_values(self.settings))
