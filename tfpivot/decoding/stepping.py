"""The graph loop that every search runs. Finished sentences leave the batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tfpivot.decoding.interface import Candidates, StepDecoder, Stepped, Tensors, Values
from tfpivot.decoding.output_layer import OutputLayer
from tfpivot.decoding.rules import Bounds, Rules, Written


class Sentences(NamedTuple):
    """What no step changes. All but the cache have a row per sentence."""

    memory: Tensors
    cache: Tensors
    bounds: Bounds


class Live(NamedTuple):
    """What every step changes."""

    position: tf.Tensor
    newest: tf.Tensor  # [sentences, hypotheses, 1]
    written: Written
    cache: Tensors  # a row per hypothesis
    kept: Any  # the search's own tensors, with a row per sentence
    open: tf.Tensor  # [sentences]


class Stepper(NamedTuple):
    decoder: StepDecoder
    output: OutputLayer
    rules: Rules
    tag: tf.Tensor | int
    values: Values

    def predict(self, live: Live, sentences: Sentences) -> tuple[tf.Tensor, Tensors]:
        """All hypotheses' next log-probabilities under the rules, in one line, and the cache."""
        newest = tf.reshape(live.newest, [-1])
        stepped = Stepped(*self.decoder.step(newest, live.position, sentences.memory, live.cache))
        logits = self.output.logits(stepped.states, live.position, stepped.logit_bias)
        log_probs = tf.nn.log_softmax(logits)
        ruled = self.rules.applied(log_probs, live.written, sentences.bounds, self.values)
        return ruled, stepped.cache

    def run(
        self,
        sentences: Sentences,
        width: tf.Tensor | int,
        kept: Any,
        advance: Callable[[Live, Sentences], Live],
        conclude: Callable[[Live, Sentences], Candidates],
        wanted: tf.Tensor | int,
    ) -> Candidates:
        """Advances `width` hypotheses of each sentence until it closes, and then concludes it with
        `wanted` candidates. Their tokens are as in `Written`, after any padding."""
        count, longest = tf.size(sentences.bounds.limit), tf.reduce_max(sentences.bounds.limit)
        written = Written.start(self.tag, count, width)
        cache = take(sentences.cache, tf.range(count * width) // width)
        first = Live(
            tf.constant(0), written.tokens, written, cache, kept, tf.ones([count], tf.bool)
        )
        sentences = sentences._replace(cache=[])
        nothing = Candidates(
            tf.zeros([count, wanted, longest], tf.int32),
            tf.zeros([count, wanted]),
            tf.zeros([count, wanted], tf.bool),
        )
        live_shapes = _any_size(first)._replace(cache=self.decoder.cache_shapes())

        def until_one_closes(
            rows: tf.Tensor, sentences: Sentences, live: Live, found: Candidates
        ) -> tuple:
            (live,) = tf.while_loop(
                lambda live: tf.reduce_all(live.open),
                lambda live: (advance(live, sentences),),
                (live,),
                shape_invariants=(live_shapes,),
                parallel_iterations=1,
            )
            ended = conclude(live, sentences)
            tokens = tf.reverse(ended.tokens, [2])[..., 1:]
            tokens = tf.pad(tokens, [[0, 0], [0, 0], [0, longest - live.position]])
            found = tf.nest.map_structure(
                lambda whole, part: tf.tensor_scatter_nd_update(whole, rows[:, None], part),
                found,
                ended._replace(tokens=tokens),
            )
            keep = tf.cast(tf.where(live.open)[:, 0], tf.int32)
            hypotheses = tf.reshape(keep[:, None] * width + tf.range(width), [-1])
            newest, written, own, still = take(
                (live.newest, live.written, live.kept, live.open), keep
            )
            live = Live(live.position, newest, written, take(live.cache, hypotheses), own, still)
            return *take((rows, sentences), keep), live, found

        return tf.while_loop(
            lambda rows, *_: tf.size(rows) > 0,
            until_one_closes,
            (tf.range(count), sentences, first, nothing),
            shape_invariants=(
                tf.TensorShape([None]),
                _any_rows(sentences),
                live_shapes,
                _any_size(nothing),
            ),
            parallel_iterations=1,
        )[-1]


def take(tensors: Any, rows: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), tensors)


def _any_rows(tensors: Any) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.TensorShape([None, *tensor.shape[1:]]), tensors)


def _any_size(tensors: Any) -> Any:
    return tf.nest.map_structure(lambda tensor: tf.TensorShape([None] * len(tensor.shape)), tensors)
