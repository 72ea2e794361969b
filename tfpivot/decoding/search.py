"""Greedy and beam search as graph loops. Finished sentences leave the batch."""

from typing import Any, NamedTuple

import tensorflow as tf

from tfpivot.data.tokens import END
from tfpivot.decoding.interface import StepDecoder, Tensors
from tfpivot.decoding.output_layer import IMPOSSIBLE, OutputLayer, likeliest
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS

LOOKAHEAD = 1
UNFILLED = -1e4  # no real translation scores this low


class Found(NamedTuple):
    tokens: tf.Tensor  # [sentences, alternatives, length], padded
    scores: tf.Tensor  # [sentences, alternatives], best first


def length_limits(source: tf.Tensor) -> tf.Tensor:
    """Each sentence has its own limit, so that its batch cannot change its translation."""
    return tf.minimum(3 * tf.math.count_nonzero(source, 1, dtype=tf.int32) + 10, MAX_OUTPUT_TOKENS)


def length_penalty(length: tf.Tensor, alpha: float) -> tf.Tensor:
    return tf.pow((5.0 + tf.cast(length, tf.float32)) / 6.0, alpha)


class _Greedy(NamedTuple):
    position: tf.Tensor
    rows: tf.Tensor
    tokens: tf.Tensor
    memory: Tensors
    cache: Tensors
    written: tf.Tensor
    totals: tf.Tensor


class _Live(NamedTuple):
    """The part of a beam search that changes at every step."""

    position: tf.Tensor
    tokens: tf.Tensor  # [hypotheses]
    totals: tf.Tensor  # [hypotheses]
    written: tf.Tensor  # [hypotheses, length]
    cache: Tensors
    ended: Found
    open: tf.Tensor  # [sentences]: may a live hypothesis still win?


class Search:
    def __init__(
        self, decoder: StepDecoder, tags: list[int], alpha: float, lookahead: int = LOOKAHEAD
    ) -> None:
        """A beam stops once no live hypothesis could win by ending within `lookahead` tokens."""
        self.decoder, self._lookahead = decoder, lookahead
        self.output = OutputLayer(decoder.output_vectors, tags)
        self.alpha = alpha
        self._penalties = length_penalty(tf.range(MAX_OUTPUT_TOKENS + 1), alpha)

    def greedy(self, source: tf.Tensor, tag: tf.Tensor) -> Found:
        limits = length_limits(source)
        count = tf.shape(source)[0]

        def step(state: _Greedy) -> tuple[_Greedy]:
            position, rows = state.position, state.rows
            states, cache = self.decoder.step(state.tokens, position, state.memory, state.cache)
            log_probs = tf.nn.log_softmax(self.output.logits(states, position))
            tokens = tf.where(position + 1 < tf.gather(limits, rows), likeliest(log_probs), END)
            places = tf.stack([rows, tf.fill(tf.shape(rows), position)], 1)
            gains = tf.gather(log_probs, tokens, batch_dims=1)
            keep = tf.where(tokens != END)[:, 0]
            memory, cache = tf.cond(
                tf.size(keep) < tf.size(rows),
                lambda: _take((state.memory, cache), keep),
                lambda: (state.memory, cache),
            )
            written = tf.tensor_scatter_nd_update(state.written, places, tokens)
            totals = tf.tensor_scatter_nd_add(state.totals, rows[:, None], gains)
            rows, tokens = _take((rows, tokens), keep)
            return (_Greedy(position + 1, rows, tokens, memory, cache, written, totals),)

        memory, cache = self.decoder.start(source)
        blank = tf.zeros([count, tf.reduce_max(limits)], tf.int32)
        first = _Greedy(
            tf.constant(0),
            tf.range(count),
            tf.fill([count], tag),
            memory,
            cache,
            blank,
            tf.zeros([count]),
        )
        (last,) = tf.while_loop(
            lambda state: tf.size(state.rows) > 0,
            step,
            (first,),
            shape_invariants=(_any_rows(first)._replace(cache=self.decoder.cache_shapes()),),
            parallel_iterations=1,
        )
        lengths = tf.math.count_nonzero(last.written, 1)
        scores = last.totals / tf.gather(self._penalties, lengths)
        return Found(last.written[:, None], scores[:, None])

    def beam(
        self, source: tf.Tensor, tag: tf.Tensor, width: tf.Tensor | int, wanted: tf.Tensor | int = 1
    ) -> Found:
        """The `wanted` best translations. Unfilled places score under `UNFILLED`."""
        limits = length_limits(source)
        count, length = tf.shape(source)[0], tf.reduce_max(limits)
        memory, cache = self.decoder.start(source)
        nothing = Found(
            tf.zeros([count, wanted, length], tf.int32), tf.fill([count, wanted], IMPOSSIBLE)
        )
        first = _Live(
            position=tf.constant(0),
            tokens=tf.fill([count * width], tag),
            totals=tf.tile(tf.one_hot(0, width, 0.0, IMPOSSIBLE), [count]),
            written=tf.zeros([count * width, length], tf.int32),
            cache=_take(cache, tf.range(count * width) // width),
            ended=nothing,
            open=tf.ones([count], tf.bool),
        )
        live_shapes = _any_rows(first)._replace(cache=self.decoder.cache_shapes())

        def until_one_closes(rows: tf.Tensor, memory: Tensors, live: _Live, found: Found) -> tuple:
            row_limits = tf.gather(limits, rows)
            (live,) = tf.while_loop(
                lambda live: tf.reduce_all(live.open),
                lambda live: (self._extend(live, memory, row_limits, width, wanted),),
                (live,),
                shape_invariants=(live_shapes,),
                parallel_iterations=1,
            )
            found = tf.nest.map_structure(
                lambda whole, part: tf.tensor_scatter_nd_update(whole, rows[:, None], part),
                found,
                live.ended,
            )
            keep = tf.cast(tf.where(live.open)[:, 0], tf.int32)
            hypotheses = tf.reshape(keep[:, None] * width + tf.range(width), [-1])
            live = _Live(
                live.position,
                *_take((live.tokens, live.totals, live.written, live.cache), hypotheses),
                *_take((live.ended, live.open), keep),
            )
            return tf.gather(rows, keep), _take(memory, keep), live, found

        return tf.while_loop(
            lambda rows, *_: tf.size(rows) > 0,
            until_one_closes,
            (tf.range(count), memory, first, nothing),
            shape_invariants=(
                tf.TensorShape([None]),
                _any_rows(memory),
                live_shapes,
                live_shapes.ended,
            ),
            parallel_iterations=1,
        )[-1]

    def _extend(
        self, live: _Live, memory: Tensors, limits: tf.Tensor, width: Any, wanted: Any
    ) -> _Live:
        states, cache = self.decoder.step(live.tokens, live.position, memory, live.cache)
        logits = self.output.logits(states, live.position)
        # Twice the width leaves enough to go on with, even if every hypothesis ends here.
        totals, parents, tokens = self.output.best_continuations(
            logits, live.totals, width, 2 * width
        )
        length = live.position + 1
        at_limit = length >= limits
        # A hypothesis that is cut off at the limit counts only if none has ended by itself.
        ends = (tokens == END) | (at_limit[:, None] & (live.ended.scores[:, :1] < UNFILLED))
        here = tf.one_hot(live.position, tf.shape(live.written)[1], dtype=tf.int32)
        written = tf.gather(live.written, parents) + tokens[..., None] * here

        scores = tf.where(ends, totals / tf.gather(self._penalties, length), IMPOSSIBLE)
        scores, places = tf.math.top_k(tf.concat([live.ended.scores, scores], 1), wanted)
        ended = tf.gather(tf.concat([live.ended.tokens, written], 1), places, batch_dims=1)

        totals, places = tf.math.top_k(tf.where(ends, IMPOSSIBLE, totals), width)
        horizon = tf.minimum(limits, length + self._lookahead)
        best_possible = tf.reduce_max(totals, 1) / tf.gather(self._penalties, horizon)
        places = tf.reshape(places + tf.range(0, tf.size(tokens), 2 * width)[:, None], [-1])
        return _Live(
            position=length,
            tokens=tf.gather(tf.reshape(tokens, [-1]), places),
            totals=tf.reshape(totals, [-1]),
            written=tf.gather(tf.reshape(written, [-1, tf.size(here)]), places),
            cache=_take(cache, tf.gather(tf.reshape(parents, [-1]), places)),
            ended=Found(ended, scores),
            open=(best_possible > scores[:, -1]) & ~at_limit,
        )


def _take(tensors: Any, rows: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), tensors)


def _any_rows(tensors: Any) -> Any:
    def relax(tensor: tf.Tensor) -> tf.TensorShape:
        return tf.TensorShape([None, *tensor.shape[1:]] if tensor.shape.rank else [])

    return tf.nest.map_structure(relax, tensors)
