"""tf-models-official's beam search over our step interface: the standard ours is held to."""

import tensorflow as tf
from official.nlp.modeling.ops import beam_search

from tfpivot.data.tokens import END, PAD
from tfpivot.decoding.interface import Candidates
from tfpivot.decoding.output_layer import IMPOSSIBLE
from tfpivot.decoding.rules import Written, token_counts
from tfpivot.decoding.scores import length_penalty
from tfpivot.decoding.stepping import Live, Sentences, Stepper


def reference_beam(stepper: Stepper, sentences: Sentences, width: int) -> Candidates:
    """It keeps the rules, but shares what they take away among the other tokens."""
    limits, size = sentences.bounds.limit, stepper.output.size
    count, hypothesis_limits = tf.size(limits), tf.repeat(limits, width)
    only_end = tf.one_hot(END, size, 0.0, IMPOSSIBLE)

    def step(ids: tf.Tensor, position: tf.Tensor, named: dict) -> tuple[tf.Tensor, dict]:
        shapes = stepper.decoder.cache_shapes()
        cache = [tf.ensure_shape(named[str(i)], shape) for i, shape in enumerate(shapes)]
        tokens = tf.reshape(tf.reverse(ids, [1]), [count, width, -1])
        before = Written(
            tokens[..., 1:], tf.reshape(named["matches"], [count, width, -1])[..., :position]
        )
        written = before.followed_by(tokens[..., :1])
        live = Live(position, tokens[..., :1], written, cache, kept=None, open=None)
        line, cache = stepper.predict(live, sentences)
        logits = tf.maximum(tf.reshape(line, [-1, size]), IMPOSSIBLE)
        # The library has one limit for the batch; this ends each sentence at its own.
        logits = tf.where((position + 1 < hypothesis_limits)[:, None], logits, only_end)
        return logits, _named(cache, tf.reshape(written.matches, [count * width, -1]))

    ids, scores = beam_search.sequence_beam_search(
        symbols_to_logits_fn=step,
        initial_ids=tf.fill([count], stepper.tag),
        initial_cache=_named(sentences.cache, tf.zeros([count, 1])),
        vocab_size=size,
        beam_size=width,
        alpha=stepper.values.length_penalty,
        max_decode_length=tf.reduce_max(limits),
        eos_id=END,
    )
    ids = ids[:, :1, 1:]
    lengths = token_counts(ids)
    totals = scores[:, :1] * length_penalty(lengths, stepper.values)
    cut = lengths >= tf.cast(limits, tf.float32)[:, None]
    return Candidates(tf.where(ids == END, PAD, ids), totals, cut)


def _named(cache: list[tf.Tensor], matches: tf.Tensor) -> dict[str, tf.Tensor]:
    return {str(i): tensor for i, tensor in enumerate(cache)} | {
        "matches": matches[:, None, :, None]
    }
