"""tf-models-official's beam search over our step interface: the standard ours is held to."""

import tensorflow as tf
from official.nlp.modeling.ops import beam_search

from tfpivot.data.tokens import END
from tfpivot.decoding.search import Found, Search, length_limits


def reference_beam(search: Search, source: tf.Tensor, tag: tf.Tensor, width: int) -> Found:
    memory, cache = search.decoder.start(source)
    limits = length_limits(source)
    count, longest = tf.shape(source)[0], tf.reduce_max(limits)
    hypothesis_limits = tf.repeat(limits, width)
    only_end = tf.one_hot(END, search.output.size, 0.0, -1e9)

    def step(ids: tf.Tensor, position: tf.Tensor, named: dict) -> tuple[tf.Tensor, dict]:
        shapes = search.decoder.cache_shapes()
        before = [tf.ensure_shape(named[str(i)], shape) for i, shape in enumerate(shapes)]
        states, after = search.decoder.step(ids[:, -1], position, memory, before)
        logits = search.output.logits(states, position)
        # The library has one limit for the batch; this ends each sentence at its own.
        logits = tf.where((position + 1 < hypothesis_limits)[:, None], logits, only_end)
        return logits, {str(i): tensor for i, tensor in enumerate(after)}

    ids, scores = beam_search.sequence_beam_search(
        symbols_to_logits_fn=step,
        initial_ids=tf.fill([count], tag),
        initial_cache={str(i): tensor for i, tensor in enumerate(cache)},
        vocab_size=search.output.size,
        beam_size=width,
        alpha=search.alpha,
        max_decode_length=longest,
        eos_id=END,
    )
    return Found(ids[:, :1, 1:], scores[:, :1])
