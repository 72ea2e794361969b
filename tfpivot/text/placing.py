"""Estimating where in a translation something belongs that the network left out."""

import tensorflow as tf

from tfpivot.text import ops
from tfpivot.text.characters import QUOTES, UNSPACED_SCRIPTS
from tfpivot.text.marks import CUT, HIDDEN, NAME, POSSIBLE_CUT, SEPARATOR
from tfpivot.text.slots import ANY_SLOT, SLOTS
from tfpivot.text.typography import single_spaced

# A letter of a script without spaces, or else a word.
_UNIT = rf"[^\pP ]*?[{UNSPACED_SCRIPTS}]\pM*|[^ {UNSPACED_SCRIPTS}]*[\pL\pN\pM\p{{Co}}{HIDDEN}]"


def insert_slots(translations: tf.Tensor, sentences: tf.Tensor, missing: tf.Tensor) -> tf.Tensor:
    """Each missing slot goes as far through the translation as it stood through the source."""
    stretches = ops.split(ops.rewrite(sentences, (ANY_SLOT, SEPARATOR)))

    def table(values: tf.Tensor) -> tf.Tensor:
        cells = tf.stack([stretches.row, stretches.place], 1)
        return tf.scatter_nd(cells, values, tf.stack([stretches.rows, len(SLOTS) + 1]))

    units = table(tf.strings.length(ops.rewrite(stretches.values, (_UNIT, "x"), ("[^x]", ""))))
    share = tf.cumsum(units, 1)[:, :-1] / tf.maximum(tf.reduce_sum(units, 1, keepdims=True), 1)
    words = ops.split(ops.rewrite(translations, (_UNIT, rf"\0{SEPARATOR}")))
    last = words.count(words.place > 0)[:, None]
    place = tf.cast(tf.round(share * tf.cast(last, share.dtype)), tf.int32)
    # A pair of tags must not close on nothing.
    previous = tf.pad(place[:, :-1], [[0, 0], [1, 0]], constant_values=-1)
    place = tf.minimum(tf.where(units[:, :-1] > 0, tf.maximum(place, previous + 1), place), last)

    after_mark = table(ops.matches(stretches.values, r".*[.,;:!?。，：] ?"))[:, :-1]
    inserts = tf.where(after_mark, POSSIBLE_CUT, "") + [f" {slot}{CUT}" for slot in SLOTS]
    inserts = tf.strings.unsorted_segment_join(
        tf.where(missing, inserts, ""),
        tf.cumsum(last + 1, exclusive=True) + place,
        tf.size(words.values),
    )
    inserted = ops.rewrite(
        words.joined(inserts + words.values),
        (rf"({POSSIBLE_CUT}[ {POSSIBLE_CUT}{CUT}\p{{Co}}]*{CUT})([.,;:!?。，：]+)", r"\2\1"),
        (POSSIBLE_CUT, ""),
        (rf"([{UNSPACED_SCRIPTS}]) ({ANY_SLOT})", r"\1\2"),
        (rf"{CUT}([.,;:!?\p{{Pe}}{UNSPACED_SCRIPTS}。，])", r"\1"),
        (CUT, " "),
    )
    return single_spaced(inserted)


def restore_quotes(skeletons: tf.Tensor, sentences: tf.Tensor, quotes: list[str]) -> tf.Tensor:
    """Where the source's quote marks are in pairs, and the network wrote none or an odd number."""
    wanted, written = _quote_count(sentences), _quote_count(skeletons)
    lost = (wanted > 0) & (wanted <= len(SLOTS)) & tf.equal(wanted % 2, 0)
    lost &= tf.equal(written, 0) | tf.equal(written % 2, 1)

    def restored() -> tf.Tensor:
        found = ops.find(
            ops.rewrite(tf.where(lost, sentences, ""), (ANY_SLOT, NAME)), f"[{QUOTES}]"
        )
        inserted = insert_slots(
            ops.rewrite(skeletons, (f"[{QUOTES}]", "")),
            found.replaced(tf.gather(SLOTS, found.place)),
            tf.sequence_mask(wanted, len(SLOTS)),
        )
        opening, closing = quotes
        quoted = ops.rewrite(
            inserted,
            (f"[{''.join(SLOTS[::2])}] ?", opening),
            (f" ?[{''.join(SLOTS[1::2])}]", closing),
        )
        return tf.where(lost, quoted, skeletons)

    return ops.if_any(lost, restored, lambda: skeletons)


def _quote_count(texts: tf.Tensor) -> tf.Tensor:
    return ops.characters(ops.rewrite(texts, (f"[^{QUOTES}]+", "")))
