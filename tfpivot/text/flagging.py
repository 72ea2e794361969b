"""Flags as graph ops: what is measured of each translated sentence, and when that is too much."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfpivot.text import flags
from tfpivot.text.language import (
    UNSEEN_LETTER,
    LanguageModels,
    ScoredWords,
    Spelling,
    is_capitalised,
)
from tfpivot.text.span_patterns import span_pattern

# In nats.
BENEFIT_OF_DOUBT = 6.0  # so that a word or two are seldom enough to doubt the language
WORST_FIT = -1.5  # a letter: one foreign name must not outweigh its sentence
SOURCE_WORD = 3.0  # how much better than the target a word must fit the source language
SOURCE_SCRIPT = 3.0  # the same for each of its letters alone
ORDINARY_FIT = 0.9  # a letter: an unknown word with a capital that fits worse is a name

# Of a language's words, the share with a capital where nouns have one, and where all letters are.
CAPITAL_NOUNS, CAPITAL_SCRIPT = 0.2, 0.9
LENGTH_SMOOTHING = 8.0  # characters; the lengths of short sentences vary more


class Signals(NamedTuple):
    """An entry per translation of a sentence. Log-probabilities are per token or character."""

    confidence: tf.Tensor  # the network's log-probability of its output
    source_spelling: tf.Tensor  # the source's, by its language's n-grams
    output_spelling: tf.Tensor
    fit: tf.Tensor  # how much the n-grams beat the letters' frequencies on the source
    letters: tf.Tensor  # the source's log-probability by those frequencies
    rival: tf.Tensor  # how much better another of the run's languages fits the source
    copied: tf.Tensor  # the share of the output that is still in the source language
    source_length: tf.Tensor
    output_length: tf.Tensor


class Thresholds(NamedTuple):
    """One direction's. The defaults flag only what is extreme for any model."""

    confidence_weight: float = 1.0
    source_weight: float = 0.0
    output_weight: float = 0.0
    least_sureness: float = -2.0
    least_fit: float = WORST_FIT
    least_letters: float = 0.75 * UNSEEN_LETTER
    most_rival: float = 0.3
    most_copied: float = 0.0
    length_ratio: float = 1.0
    most_length_error: float = 2.0


class Inspector:
    """Languages are given by their place among `spellings`."""

    def __init__(self, spellings: Sequence[Spelling]) -> None:
        self.models = LanguageModels(spellings)
        self._capitals = tuple(spelling.capitals for spelling in spellings)
        sentences, language = tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.int32)
        outputs, numbers = (tf.TensorSpec([None, None], kind) for kind in (tf.string, tf.float32))
        signature = [sentences, outputs, numbers, language, language]
        self.signals = tf.function(self._signals, signature, autograph=False)

    def _signals(
        self,
        sentences: tf.Tensor,
        outputs: tf.Tensor,
        confidence: tf.Tensor,
        source: tf.Tensor,
        target: tf.Tensor,
    ) -> Signals:
        """`outputs` and `confidence` are [sentences, alternatives]."""
        count, shape = tf.size(outputs), tf.shape(outputs)
        sources = tf.broadcast_to(sentences[:, None], shape)
        texts = tf.reshape(tf.stack([sources, outputs]), [-1])
        texts = tf.strings.regex_replace(texts, span_pattern(), r"\1 ")
        words = self.models.score(texts)
        spelt, shuffled = (tf.gather(x, source, axis=1) for x in (words.spelt, words.shuffled))
        capitals = tf.gather(self._capitals, source)
        capitalised = is_capitalised(words.typed) & (capitals < CAPITAL_SCRIPT)
        nouns_have_capitals = capitals > CAPITAL_NOUNS
        languages = tf.stack([source, target])
        untranslated = _untranslated(words, capitalised, nouns_have_capitals, count, languages)

        def total(by_word: tf.Tensor, of_outputs: bool = False) -> tf.Tensor:
            sums = tf.math.unsorted_segment_sum(by_word, words.sentence, 2 * count)
            return tf.reshape(sums[count:] if of_outputs else sums[:count], shape)

        size, output_size = (tf.maximum(total(words.length, of), 1.0) for of in (False, True))
        own = total(spelt)
        best = tf.reduce_max([total(one) for one in tf.unstack(words.spelt, axis=1)], 0)
        fit = total(tf.maximum(spelt - shuffled, WORST_FIT * words.length))
        copied = total(tf.where(untranslated, words.length, 0.0), of_outputs=True) / output_size
        # Whatever its language, a sentence that is more than names should not come back as it is.
        # Nor should a lone word, where a capital does not make it a name.
        is_lone_noun = nouns_have_capitals & (total(tf.ones_like(words.length)) == 1)
        has_small_words = total(tf.where(capitalised, 0.0, 1.0)) >= 2
        unchanged = (outputs == sources) & (has_small_words | is_lone_noun)
        characters = tf.cast(tf.strings.length(texts, "UTF8_CHAR"), tf.float32)
        return Signals(
            confidence,
            own / size,
            total(tf.gather(words.spelt, target, axis=1), of_outputs=True) / output_size,
            (fit + BENEFIT_OF_DOUBT) / size,
            total(shuffled) / size,
            (best - own - BENEFIT_OF_DOUBT) / size,
            tf.where(unchanged, 1.0, copied),
            *(tf.reshape(lengths, shape) for lengths in tf.split(characters, 2)),
        )


def _untranslated(
    words: ScoredWords,
    capitalised: tf.Tensor,
    nouns_have_capitals: tf.Tensor,
    count: tf.Tensor,
    languages: tf.Tensor,
) -> tf.Tensor:
    """For the words of outputs, which follow `count` sources: is it a word of the source
    language, and no name?"""
    (spelt, as_target), (shuffled, shuffled_as_target), (in_source, in_target) = (
        tf.unstack(tf.gather(columns, languages, axis=1), 2, axis=1)
        for columns in (words.spelt, words.shuffled, words.known)
    )
    opens = words.sentence != tf.pad(words.sentence, [[1, 0]], constant_values=-1)[:-1]
    is_ordinary = in_source | (spelt - shuffled > ORDINARY_FIT * words.length)
    # In capitals or Title Case, a capital says as little as where nouns have one.
    share = tf.math.segment_mean(tf.cast(capitalised, tf.float32), words.sentence)
    says_little = opens | nouns_have_capitals | (tf.gather(share, words.sentence) == 1)
    is_name = capitalised & ~(is_ordinary & says_little)

    # The source's own spelling says what is a name: a copy may have gained a capital.
    copyable = (words.sentence < count) & ~is_name & (spelt - as_target > SOURCE_WORD)
    keys = tf.strings.join([tf.strings.as_string(words.sentence % count), words.folded])
    distinct, group = tf.unique(keys)
    marks = tf.math.unsorted_segment_max(tf.cast(copyable, tf.int32), group, tf.size(distinct))
    # Without spaces, a copy is part of a longer run of letters, and only its script shows it.
    in_source_script = shuffled - shuffled_as_target > SOURCE_SCRIPT * words.length
    return ~in_target & ((tf.gather(marks, group) > 0) | (in_source_script & ~capitalised))


def sureness(signals: Signals, thresholds: Thresholds) -> tf.Tensor:
    """The network's confidence alone misses text that is new to it, and words that it made up."""
    return (
        thresholds.confidence_weight * signals.confidence
        + thresholds.source_weight * signals.source_spelling
        + thresholds.output_weight * signals.output_spelling
    )


def length_error(source_length: tf.Tensor, output_length: tf.Tensor, ratio: float) -> tf.Tensor:
    expected = ratio * source_length + LENGTH_SMOOTHING
    return tf.abs(tf.math.log((output_length + LENGTH_SMOOTHING) / expected))


def raised(signals: Signals, thresholds: Thresholds) -> dict[str, tf.Tensor]:
    """For each warning, the sentences that get it."""
    error = length_error(signals.source_length, signals.output_length, thresholds.length_ratio)
    return {
        flags.UNSURE: sureness(signals, thresholds) < thresholds.least_sureness,
        flags.UNTRANSLATED: signals.copied > thresholds.most_copied,
        flags.LANGUAGE: (signals.fit < thresholds.least_fit)
        | (signals.letters < thresholds.least_letters)
        | (signals.rival > thresholds.most_rival),
        flags.LENGTH: error > thresholds.most_length_error,
    }


def joined(by_flag: dict[str, tf.Tensor]) -> tf.Tensor:
    """The names of the flags that are true, with commas between them."""
    words = tf.where(tf.stack(list(by_flag.values()), -1), [f",{flag}" for flag in by_flag], "")
    return tf.strings.regex_replace(tf.strings.reduce_join(words, -1), "^,", "")
