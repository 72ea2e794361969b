"""Putting spans back, once each, whatever the network did with their slots."""

import tensorflow as tf

from tfpivot.text import marks, ops
from tfpivot.text.characters import SPACED_LETTER, UNSPACED_SCRIPTS
from tfpivot.text.marks import ADDRESS, CAPITALS, GLUE_LEFT, GLUE_RIGHT, HIDDEN, SEPARATOR
from tfpivot.text.slots import SLOTS
from tfpivot.text.slotting import Slotted
from tfpivot.text.typography import single_spaced

ANY_SLOT = f"[{''.join(SLOTS)}]"
UNKNOWN_WORD = "<unk>"  # what a vocabulary of words writes; it is no tag

_NUMBERS = marks.NUMBER + marks.SMALL_NUMBER
_GLUE = f"[{GLUE_LEFT}{GLUE_RIGHT}]"
# A word or, in a script without spaces, a letter.
_UNIT = rf"[^\pP ]*?[{UNSPACED_SCRIPTS}]\pM*|[^ ]*[\pL\pN\pM]"


def settle_slots(
    translations: tf.Tensor, source: Slotted, pattern: str, with_slots: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """The translations with no slot twice and none invented, and which slots they lack."""
    found, kinds = ops.find_protected(translations, pattern)
    written = found.spans[:, None]
    is_number = ops.is_one_of(kinds, _NUMBERS)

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
    settled = found.replaced(tf.where(slots != "", slots, tf.where(keep, found.spans, " ")))
    return single_spaced(settled), missing & tf.equal(found.count(chosen), 0)


def _rank(chosen: tf.Tensor, found: ops.Found) -> tf.Tensor:
    """How many chosen spans come before each span in its own text."""
    before = tf.cumsum(tf.cast(chosen, tf.int32), exclusive=True)
    return before - tf.gather(before, tf.range(tf.size(found.row, tf.int64)) - found.place)


def insert_slots(translations: tf.Tensor, sentences: tf.Tensor, missing: tf.Tensor) -> tf.Tensor:
    """Each missing slot goes as far through the translation as it stood through the source."""
    stretches = ops.split(ops.rewrite(sentences, (ANY_SLOT, SEPARATOR)))
    units = tf.strings.length(ops.rewrite(stretches.values, (_UNIT, "x"), ("[^x]", "")))
    cells = tf.stack([stretches.row, stretches.place], 1)
    units = tf.scatter_nd(cells, units, tf.stack([stretches.rows, len(SLOTS) + 1]))
    share = tf.cumsum(units, 1)[:, :-1] / tf.maximum(tf.reduce_sum(units, 1, keepdims=True), 1)

    words = ops.split(ops.rewrite(translations, (_UNIT, rf"\0{SEPARATOR}")))
    last = words.count(words.place > 0)[:, None]
    place = tf.cast(tf.round(share * tf.cast(last, share.dtype)), tf.int32)
    # A pair of tags must not close on nothing.
    previous = tf.pad(place[:, :-1], [[0, 0], [1, 0]], constant_values=-1)
    place = tf.minimum(tf.where(units[:, :-1] > 0, tf.maximum(place, previous + 1), place), last)
    word = tf.cumsum(last + 1, exclusive=True) + place
    inserts = tf.strings.unsorted_segment_join(
        tf.reshape(tf.where(missing, [f" {slot}{marks.CUT}" for slot in SLOTS], ""), [-1]),
        tf.reshape(word, [-1]),
        tf.size(words.values),
    )
    inserted = ops.rewrite(
        words.joined(inserts + words.values),
        (rf"([{UNSPACED_SCRIPTS}]) ({ANY_SLOT})", r"\1\2"),
        (rf"{marks.CUT}([.,;:!?\p{{Pe}}{UNSPACED_SCRIPTS}。，])", r"\1"),
        (marks.CUT, " "),
    )
    return single_spaced(inserted)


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
    stress = ops.rewrite(fillings, (f"[^{CAPITALS}]+", ""))
    skeletons = found.replaced(kinds + stress)
    # Nothing may run into a span and so change it.
    value = rf"[{marks.NUMBER}{marks.NAME}{ADDRESS}\pN]"
    apart = (rf"({value}[^ \pL{HIDDEN}\pN]?)([{marks.NUMBER}{marks.NAME}{ADDRESS}])", r"\1 \2")
    skeletons = ops.rewrite(
        skeletons,
        apart,
        apart,  # neighbouring matches overlap
        (rf"([{marks.NUMBER}{marks.NAME}][^ \pL{HIDDEN}\pN]?)(\pN)", r"\1 \2"),
        (rf"({SPACED_LETTER}[.-]?)({ADDRESS})", r"\1 \2"),
        (rf"({ADDRESS}[.,]?)({SPACED_LETTER}|\pN|[/-])", r"\1 \2"),
    )
    return skeletons, ops.rewrite(fillings, (CAPITALS, ""))


def fill(skeletons: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    return ops.rewrite(ops.show(skeletons, spans), (f" *{GLUE_LEFT}|{GLUE_RIGHT} *", ""))
