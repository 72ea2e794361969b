"""Putting spans back, once each, whatever the network did with their slots."""

import tensorflow as tf

from tfpivot.text import marks, ops
from tfpivot.text.characters import SPACED_LETTER
from tfpivot.text.marks import ADDRESS, CAPITALS, CUT, GLUE_LEFT, GLUE_RIGHT, HIDDEN
from tfpivot.text.slots import ANY_SLOT, SLOTS
from tfpivot.text.slotting import Slotted
from tfpivot.text.typography import single_spaced

UNKNOWN_WORD = "<unk>"  # what a vocabulary of words writes; it is no tag

_GLUE = f"[{GLUE_LEFT}{GLUE_RIGHT}]"
_VALUES = marks.NUMBER + marks.NAME + marks.TERM + ADDRESS
_LINK = rf"{CAPITALS}*[^ \pL\pN{HIDDEN}]?{CAPITALS}*"
# Nothing may run into a span and so change it. The first is there twice, since matches overlap.
_KEEPING_APART = [
    *2 * [(rf"([{_VALUES}\pN]{_LINK})([{_VALUES}])", r"\1 \2")],
    (rf"([{_VALUES}]{_LINK})(\pN)", r"\1 \2"),
    (rf"({SPACED_LETTER}[.{CAPITALS}-]*)({ADDRESS})", r"\1 \2"),
    (rf"({ADDRESS}[.,{CAPITALS}]*)({SPACED_LETTER}|[\pN/-])", r"\1 \2"),
]


def settle_slots(
    translations: tf.Tensor, source: Slotted, pattern: str, with_slots: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """The translations with no slot twice and none invented, and which slots they lack."""
    found, kinds = ops.find_protected(translations, pattern)
    written = found.spans[:, None]
    is_number = ops.is_one_of(kinds, marks.NUMBERS)

    exact = tf.equal(tf.gather(source.anchors, found.row), written)
    exact &= tf.equal(tf.cumsum(tf.cast(exact, tf.int32), 1), 1)
    exact &= tf.equal(_rank(exact, found), 0)
    missing = tf.not_equal(source.kinds, "") & tf.equal(found.count(exact), 0)

    # A number that the network garbled still shows where one belongs.
    garbled = is_number & ~tf.reduce_any(exact, 1)
    wanted = tf.equal(source.kinds, marks.NUMBER) if with_slots else source.anchors != ""
    wanted &= missing
    turn = tf.where(wanted, tf.cumsum(tf.cast(wanted, tf.int32), 1, exclusive=True), -1)
    in_turn = tf.equal(tf.gather(turn, found.row), _rank(garbled, found)[:, None])
    chosen = exact | (in_turn & garbled[:, None])

    # "Twelve" may well become "12", but a long number beside the source's own is a danger.
    has_number = tf.reduce_any(ops.contains(source.fillings, r"\p{Nd}"), 1)
    has_anchor = tf.reduce_any(source.anchors != "", 1)
    harmless = tf.gather(~has_number if with_slots else ~has_anchor, found.row)
    harmless |= tf.equal(kinds, marks.SMALL_NUMBER) & with_slots
    keep = tf.where(is_number, harmless, ops.is_one_of(kinds, [ADDRESS, marks.SYMBOL]))
    fillings = tf.gather(ops.rewrite(source.fillings, (_GLUE, "")), found.row)
    keep &= ~tf.reduce_any(tf.equal(fillings, written), 1)
    keep |= tf.equal(found.spans, UNKNOWN_WORD)

    slots = tf.strings.reduce_join(tf.where(chosen, SLOTS, ""), 1)
    settled = found.replaced(tf.where(slots != "", slots, tf.where(keep, found.spans, CUT)))
    settled = ops.rewrite(settled, (f"[ {CUT}]*{CUT}([.,;:!?](?: |$))", r"\1"), (CUT, " "))
    return single_spaced(settled), missing & tf.equal(found.count(chosen), 0)


def _rank(chosen: tf.Tensor, found: ops.Found) -> tf.Tensor:
    """How many chosen spans come before each span in its own text."""
    before = tf.cumsum(tf.cast(chosen, tf.int32), exclusive=True)
    return before - tf.gather(before, tf.range(tf.size(found.row, tf.int64)) - found.place)


def hide_fillings(translations: tf.Tensor, source: Slotted) -> tuple[tf.Tensor, tf.Tensor]:
    """Skeletons and their spans, from translations that hold each slot exactly once."""
    found = ops.find(translations, ANY_SLOT)
    cells = tf.stack([found.row, tf.argmax(tf.equal(found.spans[:, None], SLOTS), 1)], 1)
    kinds = tf.gather_nd(source.kinds, cells)
    # Tags take their slots in the source's order, so pairs stay nested.
    cells = tf.tensor_scatter_nd_update(
        cells, tf.where(tf.equal(kinds, marks.TAG)), tf.where(tf.equal(source.kinds, marks.TAG))
    )
    fillings = tf.gather_nd(source.fillings, cells)
    spans = ops.rewrite(fillings, (f"{_GLUE}|{CAPITALS}", ""))
    visible = spans != ""
    left, stress, right = (
        ops.rewrite(fillings, (f"[^{mark}]+", "")) for mark in (GLUE_LEFT, CAPITALS, GLUE_RIGHT)
    )
    skeletons = found.replaced(tf.strings.join([left, tf.where(visible, kinds, ""), stress, right]))
    glued = (f" *{GLUE_LEFT}|{GLUE_RIGHT} *", "")
    return ops.rewrite(skeletons, glued, *_KEEPING_APART), spans[visible]
