"""Beam search."""

from typing import NamedTuple

import tensorflow as tf

from tfpivot.data.tokens import END
from tfpivot.decoding.interface import Candidates
from tfpivot.decoding.output_layer import NEVER, pick
from tfpivot.decoding.rules import Written, token_counts
from tfpivot.decoding.scores import length_penalty, shortfall
from tfpivot.decoding.stepping import Live, Sentences, Stepper
from tfpivot.decoding.values import MAX_OUTPUT_TOKENS


class _Beam(NamedTuple):
    totals: tf.Tensor  # [sentences, width]
    ended: tf.Tensor  # [sentences, wanted, distances]: as in `Written`, with padding for END
    scores: tf.Tensor  # [sentences, wanted]


def beam_search(
    stepper: Stepper,
    sentences: Sentences,
    width: tf.Tensor | int,
    wanted: tf.Tensor | int = 1,
    lookahead: int = 1,
) -> Candidates:
    """The `wanted` best translations. A sentence closes once no live hypothesis could win by
    ending within `lookahead` tokens."""
    values = stepper.values
    divisors = length_penalty(tf.range(MAX_OUTPUT_TOKENS + lookahead + 1, dtype=tf.float32), values)

    def best_possible(totals: tf.Tensor, position: tf.Tensor) -> tf.Tensor:
        return tf.reduce_max(totals, 1) / tf.gather(divisors, position + lookahead)

    def advance(live: Live, sentences: Sentences) -> Live:
        beam, bounds, position = live.kept, sentences.bounds, live.position + 1
        log_probs, cache = stepper.predict(live, sentences)
        totals, parents, tokens = stepper.output.best_continuations(log_probs, beam.totals, width)

        ends = tokens == END
        penalty = shortfall(tf.cast(position, tf.float32), bounds.usual, values)
        scores = tf.where(ends, (totals - penalty) / tf.gather(divisors, position), NEVER)
        scores, places = tf.math.top_k(tf.concat([beam.scores, scores], 1), wanted)
        ended = pick(tf.concat([beam.ended, pick(live.written.tokens, parents)], 1), places)
        ended = tf.pad(ended, [[0, 0], [0, 0], [1, 0]])

        totals, places = tf.math.top_k(tf.where(ends, NEVER, totals), width)
        parents, newest = pick(parents, places), pick(tokens, places)[..., None]
        written = Written(*(pick(part, parents) for part in live.written)).followed_by(newest)
        rows = tf.reshape(parents + tf.range(0, tf.size(parents), width)[:, None], [-1])
        cache = [tf.gather(part, rows) for part in cache]

        promising = best_possible(totals, position) > tf.reduce_min(scores, 1)
        beam = _Beam(totals, ended, scores)
        return Live(position, newest, written, cache, beam, promising & (position < bounds.limit))

    def conclude(live: Live, sentences: Sentences) -> Candidates:
        beam = live.kept
        # A hypothesis that is cut off at the limit counts only if none has ended by itself.
        none = beam.scores[:, :1] == NEVER
        lengths = token_counts(beam.ended)  # the tag counts for END
        totals = beam.scores * length_penalty(lengths, values)
        totals += shortfall(lengths, sentences.bounds.usual, values)
        return Candidates(
            tf.where(none[..., None], live.written.tokens[:, :wanted], beam.ended),
            tf.where(none, beam.totals[:, :wanted], totals),
            best_possible(beam.totals, live.position)[:, None] > beam.scores,
        )

    count = tf.size(sentences.bounds.limit)
    first = _Beam(
        sentences.bounds.first_total + tf.one_hot(0, width, 0.0, NEVER),
        tf.zeros([count, wanted, 1], tf.int32),
        tf.fill([count, wanted], NEVER),
    )
    return stepper.run(sentences, width, first, advance, conclude, wanted)
