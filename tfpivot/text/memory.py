"""Approved translations inside the graph, found by exact match."""

from collections.abc import Mapping

import tensorflow as tf
import tensorflow_text as tf_text

from tfpivot.text.characters import CONTROLS, SPACES


class StringTable(tf.Module):
    """A hash table that is saved beside the weights, which keeps the graph small."""

    def __init__(self, entries: Mapping[str, str] | Mapping[bytes, str]) -> None:
        super().__init__()
        # TensorFlow has no such table from strings to strings.
        self._places = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, 0)
        self._places.insert(tf.constant(list(entries), tf.string), tf.range(len(entries)) + 1)
        self._values = tf.Variable(["", *entries.values()], trainable=False)

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        """Empty for a key that has no entry."""
        return tf.gather(self._values, tf.ensure_shape(self._places.lookup(keys), keys.shape))


class Memory(tf.Module):
    """One direction's, from normalised texts to their translations."""

    def __init__(self, answers: Mapping[str, str]) -> None:
        super().__init__()
        self._answers = StringTable(answers) if answers else None

    def recall(self, texts: tf.Tensor) -> tf.Tensor:
        """Each text's answer, within the text's own white space. Empty where there is none."""
        if self._answers is None:
            return tf.zeros_like(texts)
        visible = tf.strings.regex_replace(texts, f"[{CONTROLS}]", "")
        spaced = tf.strings.strip(tf.strings.regex_replace(visible, f"[{SPACES}]+", " "))
        answers = self._answers.lookup(tf_text.normalize_utf8(spaced, "NFC"))
        found = tf.where(answers == "", "", visible)
        before = tf.strings.regex_replace(found, f"(?s)[^{SPACES}].*", "")
        after = tf.strings.regex_replace(found, f"(?s)^.*[^{SPACES}]", "")
        return tf.strings.join([before, answers, after])
