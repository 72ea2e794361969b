"""Finding a glossary's terms in sentences, as graph ops.

A sentence is cut into units: words, letters of scripts without spaces, and single other characters.
A term is a run of whole units, so a look-up costs the same however many terms there are.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import regex
import tensorflow as tf
import tensorflow_text as tf_text

from tfpivot.text import marks
from tfpivot.text.characters import APOSTROPHES, CAPITAL, SPACED_LETTER, escaped
from tfpivot.text.memory import StringTable

log = logging.getLogger(__name__)

MOST_UNITS = 63  # of one term: each length is a bit of a number
_ACRONYM = regex.compile(rf"(?:{CAPITAL}\P{{L}}*){{1,4}}")


class Glossary(tf.Module):
    """One direction's. `letter_marks` are the signs that are letters in the source language."""

    def __init__(self, terms: Mapping[str, str], letter_marks: str = "") -> None:
        super().__init__()
        letter = rf"{SPACED_LETTER}|[\pN{escaped(letter_marks)}]"
        self._unit = rf"(?s)(?:(?:{letter})\pM*)+|.\pM*"
        units = self._units(tf.constant(list(terms), tf.string))
        folded = units.with_values(_fold(units.values)).to_list()
        lengths: dict[bytes, int] = defaultdict(int)
        in_any_case = {}
        for (source, target), parts in zip(terms.items(), folded, strict=True):
            if len(parts) > MOST_UNITS:
                log.warning("warning: too long for a term; put it in the memory: %s", source)
                continue
            lengths[parts[0]] |= 1 << (len(parts) - 1)
            if not _ACRONYM.fullmatch(source):  # "US" is not "us"
                in_any_case[b"".join(parts)] = target
        self._as_written, self._in_any_case = StringTable(terms), StringTable(in_any_case)
        self._longest = max(lengths.values(), default=1).bit_length()
        self._lengths = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
        self._lengths.insert(
            tf.constant(list(lengths), tf.string), tf.constant(list(lengths.values()), tf.int64)
        )

    def mark_terms(self, sentences: tf.Tensor) -> tf.Tensor:
        """Each term is replaced by its translation, between TERM_START and TERM_END."""
        units = self._units(sentences)
        typed, sentence = units.values, units.value_rowids()
        folded = _fold(typed)
        bits = 1 << np.arange(self._longest, dtype=np.int64)
        tries = tf.where(tf.bitwise.bitwise_and(self._lengths.lookup(folded)[:, None], bits) > 0)
        starts, ends = tries[:, 0], tries[:, 0] + tries[:, 1] + 1
        ends = tf.minimum(ends, tf.gather(units.row_limits(), tf.gather(sentence, starts)))
        runs = tf.ragged.range(starts, ends)
        run_of, run_count = runs.value_rowids(), tf.size(starts)

        def joined(parts: tf.Tensor) -> tf.Tensor:
            return tf.strings.unsorted_segment_join(
                tf.gather(parts, runs.values), run_of, run_count
            )

        written = joined(typed)
        targets = self._as_written.lookup(written)
        targets = tf.where(targets == "", self._in_any_case.lookup(joined(folded)), targets)
        count = tf.size(typed, tf.int64)
        characters = tf.cast(tf.strings.length(written, "UTF8_CHAR"), tf.int64)
        ranks = tf.where(targets == "", tf.constant(0, tf.int64), (characters + 1) * count - starts)
        owners = _owners(ranks, runs.values, run_of, count)

        terms = tf.gather(tf.concat([marks.TERM_START + targets + marks.TERM_END, [""]], 0), owners)
        opens = owners != tf.pad(owners, [[1, 0]], constant_values=-1)[:-1]
        parts = tf.where(terms == "", typed, tf.where(opens, terms, ""))
        return tf.strings.unsorted_segment_join(parts, sentence, tf.size(sentences))

    def _units(self, texts: tf.Tensor) -> tf.RaggedTensor:
        cut = tf.strings.regex_replace(texts, self._unit, marks.SEPARATOR + r"\0")
        return tf.strings.split(cut, marks.SEPARATOR)[:, 1:]


def _fold(units: tf.Tensor) -> tf.Tensor:
    """Without case, also where i has a dot in capitals, and with one kind of apostrophe."""
    units = tf.strings.regex_replace(units, f"[{APOSTROPHES}]", "'")
    return tf.strings.regex_replace(tf_text.case_fold_utf8(units), "ı|i\u0307", "i")


def _owners(ranks: tf.Tensor, units: tf.Tensor, run_of: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """For each of `count` units, the run that takes it, or else the number of runs.

    `units` and `run_of` list the runs' units. Of runs that overlap, the higher rank wins, and a
    rank of 0 never does.
    """
    nobody = tf.size(ranks, tf.int64)

    def take_best(ranks: tf.Tensor, owners: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        best = tf.math.unsorted_segment_max(tf.gather(ranks, run_of), units, count)
        rivals = tf.math.unsorted_segment_max(tf.gather(best, units), run_of, nobody)
        claims = tf.where(tf.gather((ranks > 0) & (ranks == rivals), run_of), run_of, nobody)
        owners = tf.minimum(owners, tf.math.unsorted_segment_min(claims, units, count))
        free = tf.math.unsorted_segment_min(tf.gather(owners, units), run_of, nobody) == nobody
        return tf.where(free, ranks, tf.zeros_like(ranks)), owners

    return tf.while_loop(
        lambda ranks, _: tf.reduce_any(ranks > 0),
        take_best,
        (ranks, tf.fill([count], nobody)),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([None])),
    )[1]
