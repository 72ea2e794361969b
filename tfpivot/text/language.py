"""Character n-gram models that say how well each word fits each of a run's languages."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
import tensorflow_text as tf_text
from pydantic import BaseModel

ORDER = 5
MOST_WORDS = 30_000
MOST_NGRAMS = 30_000
DISCOUNT = 0.9
UNSEEN_LETTER = -12.0  # log-probability

# An n-gram's key is its code points times these. Code points have 21 bits, so no sum overflows.
_MULTIPLIERS = np.array([0x5BD1E9955B, 0x27D4EB2F17, 0x61C8864681, 0x165667B19F, 1], np.int64)
_SPACE = ord(" ")


class Spelling(BaseModel):
    """One language's model. A word's log-probability is the sum of its n-grams' weights, plus
    UNSEEN_LETTER for each character; `letters` alone gives that of its letters in any order."""

    letters: dict[str, float] = {}
    ngrams: dict[str, float] = {}
    words: list[str] = []  # without case
    capitals: float = 0.0  # the share of words that start with one, a sentence's first apart


class ScoredWords(NamedTuple):
    """An entry per word."""

    typed: tf.Tensor
    folded: tf.Tensor
    sentence: tf.Tensor
    length: tf.Tensor  # characters, with the space that ends it
    spelt: tf.Tensor  # [words, languages]: log-probability
    shuffled: tf.Tensor  # [words, languages]: the same by the letters' frequencies alone
    known: tf.Tensor  # [words, languages]: whether the language's text has it


def split_words(sentences: tf.Tensor) -> tf.RaggedTensor:
    """Runs of letters. A cased word stands apart from caseless text around it."""
    spaced = tf.strings.regex_replace(sentences, r"(\p{Lo}[\p{Lo}\p{Lm}\pM]*)|[^\pL\pM]+", r" \1 ")
    return tf.strings.split(spaced)


def is_capitalised(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_full_match(words, r"\p{Lu}.*")


def learn_spelling(sentences: Sequence[str]) -> Spelling:
    words = split_words(tf.constant(sentences, tf.string))
    common = Counter(tf_text.case_fold_utf8(words.values).numpy()).most_common(MOST_WORDS)
    word_counts = {word.decode(): count for word, count in common}
    spelling = _ngram_model(word_counts)
    spelling.words = list(word_counts)
    capitalised = is_capitalised(words[:, 1:].values).numpy()
    spelling.capitals = float(capitalised.mean()) if capitalised.size else 0.0
    return spelling


def _ngram_model(word_counts: dict[str, int]) -> Spelling:
    """Interpolated absolute discounting within words."""
    counts: Counter[str] = Counter()
    for word, count in word_counts.items():
        # Damped, so that the model is of the language more than of the text's favourite words.
        padded, weight = f" {word} ", round(math.sqrt(count))
        for end in range(2, len(padded) + 1):
            for start in range(max(end - ORDER, 0), end):
                counts[padded[start:end]] += weight
    totals: Counter[str] = Counter()
    for ngram, count in counts.items():
        totals[ngram[:-1]] += count
    # Shorter first among equals, so that the parts of a kept n-gram are kept too.
    kept = sorted(counts, key=lambda ngram: (-counts[ngram], len(ngram)))[:MOST_NGRAMS]
    backoff = dict.fromkeys((ngram[:-1] for ngram in kept), 1.0)
    for ngram in kept:
        backoff[ngram[:-1]] -= (counts[ngram] - DISCOUNT) / totals[ngram[:-1]]

    probability = {"": math.exp(UNSEEN_LETTER)}
    spelling = Spelling()
    for ngram in sorted(kept, key=len):
        context, shorter = ngram[:-1], probability[ngram[1:]]
        backed_off = shorter * backoff[context] if context else shorter
        probability[ngram] = (counts[ngram] - DISCOUNT) / totals[context] + backed_off
        gain = math.log(probability[ngram] / backed_off)
        # It also pays for backing off from itself, which the next letter's n-gram repays.
        spelling.ngrams[ngram] = round(gain + math.log(backoff.get(ngram, 1.0)), 2)
        if not context:
            spelling.letters[ngram] = round(gain, 2)
    return spelling


class LanguageModels(tf.Module):
    def __init__(self, spellings: Sequence[Spelling]) -> None:
        super().__init__()
        self._ngrams = _Rows(
            [one.ngrams for one in spellings] + [one.letters for one in spellings], _ngram_keys
        )
        self._words = _Rows([dict.fromkeys(one.words, 1.0) for one in spellings], _word_keys)

    def score(self, sentences: tf.Tensor) -> ScoredWords:
        words = split_words(sentences)
        folded = tf_text.case_fold_utf8(words.values)
        splits, characters = tf.raw_ops.UnicodeDecode(input=folded + " ", input_encoding="UTF-8")
        places = tf.range(tf.size(characters))[:, None] + np.arange(ORDER, dtype=np.int32)
        windows = tf.gather(tf.pad(characters, [[ORDER - 1, 0]], constant_values=_SPACE), places)
        keys = tf.cumsum(tf.cast(windows, tf.int64) * _MULTIPLIERS, 1, reverse=True)
        weights = tf.reduce_sum(self._ngrams.lookup(keys), 1) + UNSEEN_LETTER
        spelt, shuffled = tf.split(tf.math.segment_sum(weights, _row_ids(splits)), 2, 1)
        return ScoredWords(
            words.values,
            folded,
            _row_ids(words.row_splits),
            tf.cast(splits[1:] - splits[:-1], tf.float32),
            spelt,
            shuffled,
            self._words.lookup(_word_keys(folded)) > 0,
        )


class _Rows(tf.Module):
    """A row of numbers for each string, found by the string's key. Any other key has zeros."""

    def __init__(
        self, columns: Sequence[dict[str, float]], keys_of: Callable[[list[str]], Any]
    ) -> None:
        super().__init__()
        rows = {string: row for row, string in enumerate(sorted({" "}.union(*columns)), 1)}
        numbers = np.zeros([len(rows) + 1, len(columns)], np.float32)
        for place, column in enumerate(columns):
            numbers[[rows[string] for string in column], place] = list(column.values())
        keys, first = np.unique(keys_of(list(rows)), return_index=True)
        self._numbers = tf.Variable(numbers, trainable=False)
        self._rows = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int32, 0)
        self._rows.insert(keys, np.int32(first + 1))

    def lookup(self, keys: tf.Tensor) -> tf.Tensor:
        return tf.gather(self._numbers, tf.ensure_shape(self._rows.lookup(keys), keys.shape))


def _ngram_keys(ngrams: list[str]) -> np.ndarray:
    padded = "".join(ngram.rjust(ORDER, "\0") for ngram in ngrams).encode("utf-32-le")
    return np.frombuffer(padded, "<u4").reshape(-1, ORDER) @ _MULTIPLIERS


def _word_keys(words: tf.Tensor | list[str]) -> tf.Tensor:
    """Hashes, so that an export holds no list of the training text's words."""
    return tf.strings.to_hash_bucket_fast(words, 2**62)


def _row_ids(splits: tf.Tensor) -> tf.Tensor:
    """In a few ops, where `row_splits_to_segment_ids` builds a mask of rows by the longest row."""
    return tf.searchsorted(splits[1:], tf.range(splits[-1]), side="right")
