"""Spaces, apostrophes, quote marks and full stops, as the network knows them."""

import tensorflow as tf
import tensorflow_text as tf_text

from tfpivot.text import ops
from tfpivot.text.characters import (
    APOSTROPHES,
    CONTROLS,
    QUOTES,
    SPACES,
    escaped,
    terminals,
)
from tfpivot.text.marks import HIDDEN
from tfpivot.text.profile import Profile
from tfpivot.text.slots import SLOTS


def single_spaced(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.strip(ops.rewrite(texts, (f"[{SPACES}]+", " ")))


def normalise(texts: tf.Tensor) -> tf.Tensor:
    """The twin of `cleaning.normalise`."""
    return tf_text.normalize_utf8(single_spaced(ops.rewrite(texts, (f"[{CONTROLS}]", ""))), "NFC")


def as_in_training(skeletons: tf.Tensor, profile: Profile) -> tf.Tensor:
    texts = tf_text.normalize_utf8(single_spaced(skeletons), "NFC")
    if unseen := "".join(mark for mark in APOSTROPHES if mark not in profile.apostrophes):
        texts = ops.rewrite(texts, (f"[{escaped(unseen)}]", profile.apostrophes[0]))
    unseen = "".join(mark for mark in QUOTES if mark not in profile.characters)
    if not unseen or not profile.quotes:
        return texts
    opening, closing = profile.quotes
    requoted = ops.rewrite(
        texts,
        (f"[{QUOTES}] ?([^{QUOTES}]*?) ?[{QUOTES}]", rf"{opening}\1{closing}"),
        (f"(^| )[{unseen}]", rf"\1{opening}"),
        (f"[{unseen}]", closing),
    )
    return tf.where(ops.contains(texts, f"[{unseen}]"), requoted, texts)


def has_terminal(texts: tf.Tensor) -> tf.Tensor:
    after = rf"""[ "'\p{{Pe}}\p{{Pf}}\p{{Pi}}{HIDDEN}{"".join(SLOTS)}]*"""
    return ops.matches(texts, f".*[{terminals()}፡]{after}")


def without_added_stop(translations: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
    """A network that saw only whole sentences ends a heading or a clause with a full stop."""
    bare = ops.rewrite(translations, (r"([^.]) ?[.。।።۔։]$", r"\1"))
    clause_end = ops.rewrite(sources, (r"(?s)^.*?([,;:]?)$", r"\1"))
    keep = has_terminal(sources) | tf.equal(bare, translations)
    return tf.where(keep, translations, bare + clause_end)
