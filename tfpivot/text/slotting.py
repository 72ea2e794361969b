"""Giving each span of a sentence a slot."""

from typing import NamedTuple

import tensorflow as tf

from tfpivot.text import marks, ops
from tfpivot.text.characters import (
    AFTER_LEANING,
    APOSTROPHES,
    BEFORE_LEANING,
    SPACED_LETTER,
    UNSPACED_SCRIPTS,
    Rule,
    escaped,
    ranges,
)
from tfpivot.text.marks import GLUE_LEFT, GLUE_RIGHT, HIDDEN, SPAN_END, SPAN_START, UNSPACED
from tfpivot.text.profile import Profile
from tfpivot.text.slots import SLOTS
from tfpivot.text.typography import single_spaced

# A network without slots copies these best, and does not spell them out.
STAND_INS = ("23", "45", "67", "89", "32", "54", "76", "98")
LONGEST_NUMBER = 4  # that such a network reads as it is

_UNITS = "[mkµμ]g|mcg|m[lL]|[kcm]m|[kMG]B|[kMG]Hz|kWh?"  # the same in most languages
_ORDERED = marks.TAG + marks.BREAK + marks.CAPITALS
_APART = rf"[{marks.SET_APART}{marks.CAPITALS}\pP\pS\p{{Co}}]"


class Slotted(NamedTuple):
    """The tables have a column for each slot, and "" where a sentence does not use it."""

    sentences: tf.Tensor  # with slots
    clean: tf.Tensor  # with anchors
    counts: tf.Tensor  # of spans; a sentence with more than there are slots is of no use
    anchors: tf.Tensor  # what the network reads in a span's place, if anything
    kinds: tf.Tensor
    fillings: tf.Tensor


def give_slots(
    skeletons: tf.Tensor, spans: tf.Tensor, profile: Profile, with_slots: bool
) -> Slotted:
    """Hidden spans, marked ones and unseen characters all take slots."""
    known = profile.characters + profile.apostrophes + "".join(profile.quotes) + " .,"
    seen = ranges(known)

    def without_spans() -> Slotted:
        empty = tf.fill([tf.size(skeletons), len(SLOTS)], "")
        return Slotted(skeletons, skeletons, tf.zeros_like(skeletons, tf.int32), *3 * [empty])

    def with_spans() -> Slotted:
        marked = ops.rewrite(skeletons, *_marking_rules(seen, profile.letter_marks))
        return _slotted(ops.between_separators(marked), spans, with_slots)

    return ops.if_any(~ops.matches(skeletons, f"[{seen}]*"), with_spans, without_spans)


def _marking_rules(seen: str, letter_marks: str) -> list[Rule]:
    unseen = rf"[^{seen}\x00-\x1f\pP\pS\pZ\p{{Co}}]"
    letter = rf"(?:{SPACED_LETTER}|[\pM{escaped(letter_marks)}])"
    inner = rf"(?:[{escaped(APOSTROPHES)}]?{letter})*"
    word = rf"{letter}*{unseen}{inner}"
    return [
        (
            rf"{SPAN_START}([^{SPAN_END}]*){SPAN_END}"
            rf"|([{HIDDEN}]|{word}(?:(?:,? )?{word})*|[^{seen}\x00-\x1f]\pM*)",
            rf"{SPAN_START}\1\2{SPAN_END}",
        ),
        (
            rf"([{marks.NUMBERS}]){SPAN_END}( ?(?:{_UNITS}))($|[^\pL\pM{SPAN_START}])",
            rf"\1\2{SPAN_END}\3",
        ),
        # What belongs together takes one slot: "%s/%d", "<b>5".
        (f"{SPAN_END}([^ \\pL{SPAN_START}]?){SPAN_START}", r"\1"),
        (f"({BEFORE_LEANING}){SPAN_START}({_APART})", rf"\1 {SPAN_START}{GLUE_LEFT}\2"),
        (f"({_APART}){SPAN_END}({AFTER_LEANING})", rf"\1{GLUE_RIGHT}{SPAN_END} \2"),
        (f"([{UNSPACED_SCRIPTS}]{SPAN_START})({marks.TAG})", rf"\1{UNSPACED}\2"),
        (f"({marks.TAG})({SPAN_END}[{UNSPACED_SCRIPTS}])", rf"\1{UNSPACED}\2"),
        (f"[{SPAN_START}{SPAN_END}]", marks.SEPARATOR),
    ]


def _slotted(found: ops.Found, hidden: tf.Tensor, with_slots: bool) -> Slotted:
    kinds = ops.rewrite(
        found.spans,
        (f"^.*[{_ORDERED}].*$", marks.TAG),
        (f"^.*{marks.ADDRESS}.*$", marks.ADDRESS),
        (f"^[{marks.NUMBERS}]$", marks.NUMBER),
        (rf"^[{marks.SYMBOL}\pP\pS\pM\p{{Co}}{GLUE_LEFT}{GLUE_RIGHT}]*$", marks.SYMBOL),
        (f"^(?:[^{HIDDEN}]|..+)$", marks.NAME),
    )
    fillings = ops.rewrite(
        ops.show(found.spans, hidden),
        (f"{UNSPACED}(</)", rf"{GLUE_LEFT}\1"),
        (f"(<[^/<>][^<>]*>){UNSPACED}", rf"\1{GLUE_RIGHT}"),
        (UNSPACED, ""),
    )
    place = tf.minimum(found.place, len(SLOTS) - 1)
    slots = tf.gather(SLOTS, place)
    sentences = found.replaced(slots)
    if with_slots:
        anchors, clean = slots, sentences
    else:
        short = tf.equal(kinds, marks.NUMBER) & ops.matches(
            fillings, f"[0-9]{{1,{LONGEST_NUMBER}}}"
        )
        anchors = tf.where(short, fillings, tf.gather(STAND_INS, place))
        anchors = tf.where(ops.is_one_of(kinds, marks.SET_APART), "", anchors)
        clean = ops.rewrite(single_spaced(found.replaced(anchors)), (" ([.,])$", r"\1"))
    empty = tf.fill([tf.size(sentences), len(SLOTS)], "")
    cells = tf.stack([found.row, place], 1)
    tables = (
        tf.tensor_scatter_nd_update(empty, cells, each) for each in (anchors, kinds, fillings)
    )
    return Slotted(sentences, clean, found.count(found.place >= 0), *tables)
