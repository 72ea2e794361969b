"""A graph with the contract of a real export that only changes the case of its input."""

import math
from itertools import cycle

import pytest

from tfpivot import runtime
from tfpivot.corpus.contents import signature_name
from tfpivot.text import flags, limits

runtime.start_tensorflow()

import tensorflow as tf  # noqa: E402

from tfpivot.deploy.admission import admitted, with_costly_refused  # noqa: E402
from tfpivot.deploy.exports import publish  # noqa: E402

DIRECTIONS = [("de", "en"), ("en", "de")]
TOO_MANY_TOKENS = "a " * (limits.MAX_SENTENCE_TOKENS + 1)
QUESTION_FLAGS = ("unsure", "length")  # for a text with a question mark
COSTLY = "$"  # three of these make a text too costly
REFUSED_TEXTS = [
    pytest.param(b"a" * (limits.MAX_TEXT_BYTES + 1), flags.TOO_LONG, id="long"),
    pytest.param(b"\xff", flags.NOT_UTF8, id="bytes"),
    pytest.param(COSTLY.encode() * 3, flags.TOO_COSTLY, id="costly"),
]
TEXTS = tf.TensorSpec([None], tf.string, name="text")


def require(condition, *reason):
    tf.debugging.Assert(tf.reduce_all(condition), [f"tfpivot: {reason[0]}", *reason[1:]])


def direction_functions(change_case, suffix, with_flags):
    @tf.function(input_signature=[TEXTS], autograph=False)
    def translate(text):
        if with_flags:
            text, refusals = admitted(text)
        sizes = tf.strings.length(text)
        tokens = tf.strings.split(text).row_lengths()
        # The first release's exports fail the whole call over one sentence.
        require(tokens <= limits.MAX_SENTENCE_TOKENS, "a sentence's tokens are too many")
        outputs = {"translation": change_case(text) + suffix, "score": -tf.cast(sizes, tf.float32)}
        if not with_flags:
            return outputs
        costs = tf.strings.length(tf.strings.regex_replace(text, f"[^{COSTLY}]", ""))
        refusals = with_costly_refused(
            refusals, costs * (limits.MAX_TEXT_TOKENS // 3), tf.range(tf.size(text))
        )
        asks = tf.strings.regex_full_match(text, r"(?s).*\?.*")
        fine = refusals == ""
        return {
            "translation": tf.where(fine, outputs["translation"], ""),
            "score": tf.where(fine, outputs["score"], -math.inf),
            "flags": tf.where(fine & asks, ",".join(QUESTION_FLAGS), refusals),
        }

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


def publish_stand_in(export_root, suffix="", with_flags=True, directions=DIRECTIONS, **details):
    """The directions give ASCII upper and lower case in turn. `suffix` tells versions apart."""
    module, signatures = tf.Module(), {}
    for direction, change in zip(directions, cycle([tf.strings.upper, tf.strings.lower])):
        name = signature_name(direction)
        translate, alternatives = direction_functions(change, suffix, with_flags)
        signatures[name] = translate.get_concrete_function()
        setattr(module, f"{name}_alternatives", alternatives)
    return publish(export_root, module, signatures, directions, {"method": "stand-in", **details})
