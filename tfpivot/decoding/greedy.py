"""Greedy search."""

import tensorflow as tf

from tfpivot.data.tokens import END, PAD
from tfpivot.decoding.interface import Candidates
from tfpivot.decoding.stepping import Live, Sentences, Stepper


def greedy_search(stepper: Stepper, sentences: Sentences) -> Candidates:
    def advance(live: Live, sentences: Sentences) -> Live:
        log_probs, cache = stepper.predict(live, sentences)
        gains, tokens = stepper.output.likeliest(log_probs)
        going, position = tokens != END, live.position + 1
        newest = tf.reshape(tf.where(going, tokens, PAD), [-1, 1, 1])
        written, totals = live.written.followed_by(newest), live.kept + gains[:, None]
        return Live(
            position, newest, written, cache, totals, going & (position < sentences.bounds.limit)
        )

    def conclude(live: Live, _: Sentences) -> Candidates:
        return Candidates(live.written.tokens, live.kept, live.newest[..., 0] != PAD)

    return stepper.run(sentences, 1, sentences.bounds.first_total, advance, conclude, 1)
