"""Texts to sentences and what stands between them, and back."""

import tensorflow as tf

from tfpivot.text import ops
from tfpivot.text.characters import (
    CLAUSE_ENDS,
    CONTROLS,
    FORMATTERS,
    SPACES,
    UNSPACED_SCRIPTS,
    escaped,
)
from tfpivot.text.marks import BREAK, CUT, HIDDEN, SEPARATOR, SMALL_NUMBER, SYMBOL, TAG
from tfpivot.text.profile import Profile
from tfpivot.text.sentence_rules import sentence_rules
from tfpivot.text.span_patterns import span_pattern

_UNSPACED_END = f"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uff65]"
_FULL_WIDTH_END = "[。！？，；：、][\\p{Pe}\\p{Pf}]*"
# Spares many rounds of halving.
_CROWDED = (f"(?:[^{HIDDEN}{CUT}]*[{HIDDEN}]){{32}}", rf"\0{CUT}")


def cut_into_sentences(texts: tf.Tensor, profile: Profile) -> tuple[tf.Tensor, tf.Tensor]:
    """Skeletons with a CUT wherever a sentence ends, and the spans that they hide."""
    texts = ops.rewrite(texts, (f"[{CONTROLS}]", ""))
    found, kinds = ops.find_protected(texts, span_pattern(profile.letter_marks))
    meaningless = "".join(mark for mark in FORMATTERS if mark not in profile.characters)
    rules = [(f"[{meaningless}]", ""), *sentence_rules(profile), _CROWDED]
    return ops.rewrite(found.replaced(kinds), *rules), found.spans


def frame(pieces: tf.Tensor, profile: Profile) -> tf.Tensor:
    """Three strings for each piece of a skeleton: what stands before its sentence, the sentence,
    and what stands after it. A piece without letters is all of the first kind."""
    signs = escaped("".join(sign for sign in "+>#=|" if sign not in profile.letter_marks))
    item = rf"\(?(?:{SMALL_NUMBER}|[a-z]|[ivx]{{2,4}})[.)]|\(?[A-Z]\)|\[[ xX]\]|[{signs}{TAG}]+"
    margin = f"{SPACES}{BREAK}{SYMBOL}"
    before = rf"[{margin}\p{{Pd}}•‣⁃∙·←-⇿■-◿]|(?:{item})\pZ"
    three = rf"\1{SEPARATOR}\2{SEPARATOR}\3"
    framed = ops.rewrite(
        pieces,
        (r"^(\PL*)$()()", three),
        # Tags stay out of the sentence only if none has its partner inside.
        (f"^((?:{before}|{TAG})*)([^{TAG}{SEPARATOR}]+?)([{margin}{TAG}]*)$", three),
        (f"^((?:{before})*)([^{SEPARATOR}]+?)([{margin}]*)$", three),
    )
    return ops.split(framed).values


def halve(pieces: tf.Tensor) -> tf.Tensor:
    """With a CUT in the middle half of each: after a clause, else a word, else a character."""
    length = ops.characters(pieces)
    quarter = tf.maximum(length // 4, tf.minimum(length, 1))
    start, middle, end = (
        tf.strings.substr(pieces, position, size, unit="UTF8_CHAR")
        for position, size in [
            (tf.zeros_like(length), quarter),
            (quarter, length // 2),
            (quarter + length // 2, length),
        ]
    )
    places = [
        rf"[{CLAUSE_ENDS}.]\pZ|[、，；：]",
        r"\pZ",
        "[\u200b་፡\\p{Pd}/]",
        rf"[^{CUT}]\pM*",
    ]
    rules = [
        (f"^([^{CUT}]*(?:{place}))([^{CUT}\\pM][^{CUT}]*)$", rf"\1{CUT}\2") for place in places
    ]
    middle = ops.rewrite(middle, *rules, (f"^[^{CUT}]*$", rf"\0{CUT}"))
    return tf.strings.join([start, middle, end])


def join(
    before: tf.Tensor,
    sentences: tf.Tensor,
    after: tf.Tensor,
    text_of: tf.Tensor,
    text_count: tf.Tensor,
) -> tf.Tensor:
    """[pieces, alternatives] to [texts, alternatives]."""
    marked = (before + SEPARATOR)[:, None] + sentences + (CUT + after)[:, None]
    texts = tf.strings.unsorted_segment_join(marked, text_of, text_count)
    # Whether sentences have a space between them is up to the target's script.
    return ops.rewrite(
        texts,
        (SEPARATOR + CUT, ""),
        (f"({_FULL_WIDTH_END}){CUT} ?{SEPARATOR}|({_UNSPACED_END}){CUT}{SEPARATOR}", r"\1\2"),
        (CUT + SEPARATOR, " "),
        (f"[{CUT}{SEPARATOR}]", ""),
    )
