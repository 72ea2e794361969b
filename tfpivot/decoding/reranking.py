"""Choosing among a beam's translations by how well each explains its source (a noisy channel).

A translation that leaves something out, or invents something, is fluent enough going forward, and
shows its fault going back. A network that is shared by both directions needs no new weights.
"""

import tensorflow as tf

from tfpivot.data.tokens import PAD
from tfpivot.decoding.interface import Found, Stepped, Tensors
from tfpivot.decoding.output_layer import pick
from tfpivot.decoding.rules import token_counts
from tfpivot.decoding.scores import length_penalty
from tfpivot.decoding.stepping import Stepper

CANDIDATES = 4  # more gain little, and each costs as much as a hypothesis of the beam
LEAST_LOG_PROB = -100.0  # for a token that the search could not have written


def reranked(backward: Stepper, source: tf.Tensor, found: Found, wanted: tf.Tensor) -> Found:
    """The `wanted` best, scored by the weighted mean of both directions' scores."""
    count, candidates, _ = tf.unstack(tf.shape(found.tokens))
    translations = tf.reshape(found.tokens, [count * candidates, -1])
    translations = translations[:, : tf.cast(tf.reduce_max(token_counts(translations)), tf.int32)]
    totals = forced_totals(backward, translations, tf.repeat(source, candidates, 0))
    divisors = length_penalty(token_counts(source), backward.values)[:, None]
    reverse, weight = tf.reshape(totals, [count, -1]) / divisors, backward.values.reverse_weight
    scores, places = tf.math.top_k((found.scores + weight * reverse) / (1 + weight), wanted)
    return Found(*(pick(part, places) for part in found))._replace(scores=scores)


def forced_totals(stepper: Stepper, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """The log-probability of each framed row of `target`."""
    decoder = stepper.decoder
    memory, cache = decoder.start(source)

    def step(position: tf.Tensor, last: tf.Tensor, cache: Tensors, totals: tf.Tensor) -> tuple:
        stepped = Stepped(*decoder.step(last, position, memory, cache))
        logits = stepper.output.logits(stepped.states, position, stepped.logit_bias)
        tokens = tf.gather(target, position, axis=1)
        gains = tf.maximum(pick(tf.nn.log_softmax(logits), tokens), LEAST_LOG_PROB)
        return position + 1, tokens, stepped.cache, totals + tf.where(tokens == PAD, 0.0, gains)

    rows, any_rows = tf.shape(target)[:1], tf.TensorShape([None])
    return tf.while_loop(
        lambda position, *_: position < tf.shape(target)[1],
        step,
        (tf.constant(0), tf.fill(rows, stepper.tag), cache, tf.zeros(rows)),
        shape_invariants=(tf.TensorShape([]), any_rows, decoder.cache_shapes(), any_rows),
        parallel_iterations=1,
    )[-1]
