"""Tokens as characters, for what the tokens' edges would hide."""

import unicodedata
from typing import NamedTuple

import numpy as np
import regex
import tensorflow as tf

from tfpivot.data.tokens import UNKNOWN
from tfpivot.decoding.repeats import Matches, find_matches, most_copies

WORD_START = "▁"
LONGEST_PIECE = 16  # SentencePiece's limit; a longer word is known by its start
LONGEST_SYLLABLES = 12  # characters; longer loops are whole tokens, which the search counts
FIRST_BYTE = 0x110000  # past Unicode
ZERO_LEEWAY = 9  # a round number is no loop


class Letters(NamedTuple):
    """The characters of all rows in one line, with a gap after each row."""

    codes: tf.Tensor  # 0 in a gap
    row: tf.Tensor
    place: tf.Tensor  # of the token


class Spelling:
    def __init__(self, pieces: list[str]) -> None:
        if not any(piece.startswith(WORD_START) for piece in pieces):
            pieces = [WORD_START + word for word in pieces]
        self.pieces = [""] * UNKNOWN + pieces[UNKNOWN:]
        table = np.zeros([len(pieces) + 1, LONGEST_PIECE], np.int32)
        for row, piece in zip(table, self.pieces, strict=False):
            codes = _codes(piece)[:LONGEST_PIECE]
            row[: len(codes)] = codes
        table[-1] = -1  # the gap
        self._table = tf.constant(table)
        self.zeros = np.array([_is_zero(piece) for piece in self.pieces])
        self._leeways = tf.constant(np.append(self.zeros * ZERO_LEEWAY, 0), tf.int32)

    def letters(self, ids: tf.Tensor) -> Letters:
        codes = tf.gather(self._table, self._with_gaps(ids))
        places = tf.where(codes != 0)
        row, place, _ = tf.unstack(tf.cast(places, tf.int32), 3, 1)
        return Letters(tf.maximum(tf.gather_nd(codes, places), 0), row, place)

    def copies(self, ids: tf.Tensor) -> tf.Tensor:
        """For each row, the most copies in a row of a few characters."""
        matches = self._matches(ids)
        return most_copies(matches, matches.row, tf.shape(ids)[0])

    def without_stutter(self, ids: tf.Tensor, allowed: tf.Tensor) -> tf.Tensor:
        """Drops the tokens that make more `copies` than a row is allowed. The search counts
        tokens, and a network can spell "tatatata" in many ways."""

        def drop(ids: tf.Tensor, _: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            matches = self._matches(ids)
            room = tf.cast(tf.gather(allowed, matches.row), tf.int32) * matches.distance
            # The first token stays, so that something does.
            excess = tf.where((matches.length >= room) & (matches.place > 0), 1, 0)
            marks = tf.scatter_nd(tf.stack([matches.row, matches.place], 1), excess, tf.shape(ids))
            return packed(tf.where(marks > 0, 0, ids)), tf.reduce_any(marks > 0)

        shapes = (tf.TensorShape([None, None]), tf.TensorShape([]))
        return tf.while_loop(lambda _, dropped: dropped, drop, (ids, True), shapes)[0]

    def _with_gaps(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.pad(ids, [[0, 0], [0, 1]], constant_values=len(self.pieces))

    def _matches(self, ids: tf.Tensor) -> Matches:
        """Between characters, each placed at its token."""
        letters = self.letters(ids)
        matches = find_matches(letters.codes[None], LONGEST_SYLLABLES)
        row, place = tf.gather(letters.row, matches.place), tf.gather(letters.place, matches.place)
        leeway = tf.gather(self._leeways, tf.gather_nd(ids, tf.stack([row, place], 1)))
        return Matches(row, place, matches.distance, matches.length - leeway)


def packed(ids: tf.Tensor) -> tf.Tensor:
    """With each row's zeros moved to its end."""
    # Of equal values, top-k gives the earlier first.
    _, order = tf.math.top_k(tf.minimum(ids, 1), tf.shape(ids)[1])
    return tf.gather(ids, order, batch_dims=1)


def _codes(piece: str) -> list[int]:
    if not (byte := regex.fullmatch("<0x(..)>", piece)):
        return list(map(ord, piece.replace(WORD_START, " ")))
    value = int(byte[1], 16)
    return [value if 0 < value < 0x80 else FIRST_BYTE + value]


def _is_zero(piece: str) -> bool:
    return bool(piece) and all(unicodedata.digit(character, None) == 0 for character in piece)
