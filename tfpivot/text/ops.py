"""String ops on flat tensors. Ragged ones would cost several times as many nodes."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import tensorflow as tf

from tfpivot.text.characters import Rule
from tfpivot.text.marks import ADDRESS, HIDDEN, SEPARATOR, SPAN_END, SPAN_START
from tfpivot.text.span_patterns import kind_patterns

T = TypeVar("T")


class Parts(NamedTuple):
    values: tf.Tensor
    row: tf.Tensor  # of the text that each part came from
    place: tf.Tensor  # within that text
    rows: tf.Tensor

    def joined(self, values: tf.Tensor) -> tf.Tensor:
        return tf.strings.unsorted_segment_join(values, self.row, self.rows)

    def count(self, chosen: tf.Tensor) -> tf.Tensor:
        """Per text."""
        return tf.math.unsorted_segment_sum(tf.cast(chosen, tf.int32), self.row, self.rows)

    def odd(self) -> tf.Tensor:
        """The parts between a pair of separators."""
        return tf.equal(self.place % 2, 1)


def split(texts: tf.Tensor, separator: str = SEPARATOR) -> Parts:
    indices, values, shape = tf.raw_ops.StringSplitV2(input=texts, sep=separator)
    row, place = tf.unstack(indices, num=2, axis=1)
    return Parts(values, row, place, tf.unstack(shape, num=2)[0])


def rewrite(texts: tf.Tensor, *rules: Rule) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def matches(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, f"(?s){pattern}")


def contains(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return matches(texts, f".*(?:{pattern}).*")


def is_one_of(kinds: tf.Tensor, marks: Iterable[str]) -> tf.Tensor:
    return matches(kinds, f"[{''.join(marks)}]")


def characters(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.length(texts, "UTF8_CHAR")


def if_any(needed: tf.Tensor, work: Callable[[], T], otherwise: Callable[[], T]) -> T:
    """Spares plain text the work."""
    return tf.cond(tf.reduce_any(needed), work, otherwise)


class Found(NamedTuple):
    """Spans, in the order of the texts."""

    spans: tf.Tensor
    row: tf.Tensor
    place: tf.Tensor  # among the text's spans
    parts: Parts
    indices: tf.Tensor

    def count(self, chosen: tf.Tensor) -> tf.Tensor:
        """Per text."""
        return tf.math.unsorted_segment_sum(tf.cast(chosen, tf.int32), self.row, self.parts.rows)

    def replaced(self, replacements: tf.Tensor) -> tf.Tensor:
        """The texts, with these in the place of the spans."""
        values = tf.tensor_scatter_nd_update(self.parts.values, self.indices, replacements)
        return self.parts.joined(values)


def between_separators(texts: tf.Tensor) -> Found:
    parts = split(texts)
    indices = tf.where(parts.odd())
    spans, row, place = (tf.gather_nd(each, indices) for each in parts[:3])
    return Found(spans, row, place // 2, parts, indices)


def find(texts: tf.Tensor, pattern: str) -> Found:
    return between_separators(rewrite(texts, (pattern, rf"{SEPARATOR}\0{SEPARATOR}")))


def find_protected(texts: tf.Tensor, pattern: str) -> tuple[Found, tf.Tensor]:
    """The spans of a `span_pattern`, and the mark of each one's kind."""
    marked = rewrite(
        texts,
        (pattern, rf"\1{SPAN_START}\2{SPAN_END}"),
        (SPAN_START + SPAN_END, ""),
        (f"[{SPAN_START}{SPAN_END}]", SEPARATOR),
    )
    found = between_separators(marked)
    kinds = [(f"^(?:{kind})$", mark) for mark, kind in kind_patterns().items()]
    return found, rewrite(found.spans, *kinds, (f"(?s)^[^{HIDDEN}].*", ADDRESS))


def show(skeletons: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    """The texts, with their hidden spans back in place."""
    parts = split(rewrite(skeletons, (f"[{HIDDEN}]", 2 * SEPARATOR)))
    return parts.joined(tf.tensor_scatter_nd_update(parts.values, tf.where(parts.odd()), spans))
