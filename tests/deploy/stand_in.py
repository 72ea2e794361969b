"""A graph with the contract of a real export that only changes the case of its input."""

import math

from tfpivot import runtime
from tfpivot.corpus.contents import signature_name
from tfpivot.text import limits

runtime.start_tensorflow()

import tensorflow as tf  # noqa: E402

from tfpivot.deploy.exports import publish  # noqa: E402

DIRECTIONS = [("de", "en"), ("en", "de")]
TOO_MANY_TOKENS = "a " * (limits.MAX_SENTENCE_TOKENS + 1)
QUESTION_FLAGS = ("unsure", "numbers")  # for a text with a question mark
TEXTS = tf.TensorSpec([None], tf.string, name="text")


def require(condition, *reason):
    tf.debugging.Assert(tf.reduce_all(condition), [f"tfpivot: {reason[0]}", *reason[1:]])


def direction_functions(change_case, suffix, with_flags):
    @tf.function(input_signature=[TEXTS], autograph=False)
    def translate(text):
        sizes = tf.strings.length(text)
        tokens = tf.strings.split(text).row_lengths()
        require(tf.size(text) <= limits.MAX_BATCH_TEXTS, "too many texts:", tf.size(text))
        require(sizes <= limits.MAX_TEXT_BYTES, "a text is too long")
        require(tf.reduce_sum(sizes) <= limits.MAX_REQUEST_BYTES, "the request is too large")
        require(tf.strings.unicode_transcode(text, "UTF-8", "UTF-8") == text, "not UTF-8")
        require(tokens <= limits.MAX_SENTENCE_TOKENS, "a sentence's tokens are too many")
        outputs = {"translation": change_case(text) + suffix, "score": -tf.cast(sizes, tf.float32)}
        if with_flags:
            asks = tf.strings.regex_full_match(text, r"(?s).*\?.*")
            outputs["flags"] = tf.where(asks, ",".join(QUESTION_FLAGS), "")
        return outputs

    @tf.function(input_signature=[TEXTS, tf.TensorSpec([], tf.int32)], autograph=False)
    def alternatives(text, count):
        """Three at most, each with one more exclamation mark."""
        best = translate(text)
        unfilled = limits.MAX_ALTERNATIVES - 3
        marks = tf.constant(["", "!", "!!"] + [""] * unfilled)[:count]
        costs = tf.constant([0.0, 1.0, 2.0] + [math.inf] * unfilled)[:count]
        changes = {"translation": marks, "score": -costs, "flags": tf.fill([count], "")}
        return {name: column[:, None] + changes[name] for name, column in best.items()}

    return translate, alternatives


def publish_stand_in(export_root, suffix="", with_flags=True):
    """de_to_en gives ASCII upper case and en_to_de lower case. `suffix` tells versions apart."""
    module, signatures = tf.Module(), {}
    for direction, change in zip(DIRECTIONS, [tf.strings.upper, tf.strings.lower], strict=True):
        name = signature_name(direction)
        translate, alternatives = direction_functions(change, suffix, with_flags)
        signatures[name] = translate.get_concrete_function()
        setattr(module, f"{name}_alternatives", alternatives)
    return publish(export_root, module, signatures, DIRECTIONS, {"method": "stand-in"})
