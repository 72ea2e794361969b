"""Telling which of a sentence's unknown words are names, to be copied."""

from collections.abc import Callable

import tensorflow as tf

from tfpivot.text import ops
from tfpivot.text.marks import SPAN_END, SPAN_START
from tfpivot.text.profile import Profile

STEM_LETTERS = range(4, 13)
# Inside a sentence, what follows "Mr." or "J." is a name even if it is also a word.
_TITLE = rf"(?:^|[^\pL\pM])\p{{Lu}}\p{{Ll}}{{0,3}}{SPAN_END}?\. "
AFTER_TITLE = rf"({_TITLE})(\p{{Lu}}\pM*\p{{Ll}}[\pL\pM]*)"


def mark_names(
    words: ops.Found,
    read: tf.Tensor,
    unknown: tf.Tensor,
    is_known: Callable[[tf.Tensor], tf.Tensor],
    profile: Profile,
) -> tf.Tensor:
    """`read` has a form for each word. A name gets its own instead, marked as a span."""
    possible = unknown & ops.matches(words.spans, r"\p{Lu}\pM*\p{Ll}.*")
    # The network may understand a compound or an inflected form by its parts.
    stems = _stems(words.spans[possible])
    unrelated = tf.scatter_nd(
        tf.where(possible), ~tf.reduce_any(is_known(stems), 1), tf.shape(possible, tf.int64)
    )
    inner = (unrelated if profile.rare_words_capitalised else possible) & (words.place > 0)
    # The first word has its capital anyway, so it needs more evidence.
    first = possible & tf.pad(inner, [[0, 1]])[1:] & tf.equal(words.place, 0)
    if profile.familiar_starts:
        first |= unrelated
    before_ending = ops.rewrite(words.spans, ("^[^'’]+", rf"{SPAN_START}\0{SPAN_END}"))
    return tf.where(inner | first, before_ending, read)


def _stems(words: tf.Tensor) -> tf.Tensor:
    """[words, stems]: how each word starts and ends."""
    length = ops.characters(words)[:, None]
    sizes = tf.minimum(list(STEM_LETTERS), length)
    starts = tf.concat([tf.zeros_like(sizes), length - sizes], 1)
    repeated = tf.broadcast_to(words[:, None], tf.shape(starts))
    return tf.strings.substr(repeated, starts, tf.tile(sizes, [1, 2]), unit="UTF8_CHAR")
