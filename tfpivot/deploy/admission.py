"""The limits as graph ops. A text's fault refuses that text; a request's fault fails the call."""

import tensorflow as tf

from tfpivot.text import flags, limits


def admitted(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The texts with the refused ones emptied, and each text's refusal flags or ""."""
    sizes = tf.cast(tf.strings.length(texts), tf.int64)
    too_long = sizes > limits.MAX_TEXT_BYTES
    texts = require(
        texts,
        tf.size(texts) <= limits.MAX_BATCH_TEXTS,
        f"a request may hold at most {limits.MAX_BATCH_TEXTS} texts",
    )
    texts = require(
        tf.where(too_long, "", texts),
        tf.reduce_sum(sizes[~too_long]) <= limits.MAX_REQUEST_BYTES,
        f"a request may hold at most {limits.MAX_REQUEST_BYTES} bytes of text",
    )
    is_utf8 = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8") == texts
    refusals = tf.where(
        too_long, _refused(flags.TOO_LONG), tf.where(is_utf8, "", _refused(flags.NOT_UTF8))
    )
    return tf.where(is_utf8, texts, ""), refusals


def with_costly_refused(refusals: tf.Tensor, tokens: tf.Tensor, text_of: tf.Tensor) -> tf.Tensor:
    """`tokens` and `text_of` have an entry for each sentence; one with no tokens costs nothing."""
    searches = tf.where(tokens > 0, tokens + limits.SENTENCE_TOKENS, tokens)
    costs = tf.math.unsorted_segment_sum(searches, text_of, tf.size(refusals))
    too_costly = costs > limits.MAX_TEXT_TOKENS
    return require(
        tf.where(too_costly, _refused(flags.TOO_COSTLY), refusals),
        tf.reduce_sum(costs[~too_costly]) <= limits.MAX_REQUEST_TOKENS,
        f"a request may hold at most {limits.MAX_REQUEST_TOKENS} tokens",
    )


def require(tensor: tf.Tensor, condition: tf.Tensor, message: str) -> tf.Tensor:
    """`tensor`, once `condition` is known to hold."""
    with tf.control_dependencies(
        [tf.raw_ops.Assert(condition=condition, data=[f"tfpivot: {message}"])]
    ):
        return tf.identity(tensor)


def _refused(reason: str) -> str:
    return f"{flags.REFUSED},{reason}"
