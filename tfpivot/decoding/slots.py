"""Each slot of the source comes once in its translation, and no other slot does."""

import regex
import tensorflow as tf

from tfpivot.data.vocabulary import Vocabulary
from tfpivot.decoding.output_layer import NEVER, pick
from tfpivot.decoding.spelling import packed
from tfpivot.text.slots import SLOTS

# A hypothesis earns this for each slot, so that one which places it stays in the beam. Barring
# END instead would make a network that has forgotten a slot ramble on to the length limit.
REWARD = 3.0
MOST_ADDED = 2 * len(SLOTS) + 1  # after the search: each slot with a space, and END


class Slots:
    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self.ids, self._source_ids = target.slot_ids(), source.slot_ids()
        with tf.init_scope():  # training builds its search while it is being traced
            self._words = target.slot_words()
        self._word_tokens = sum(map(len, self._words))
        self._closing = tf.constant(
            [bool(regex.fullmatch(r"▁?\p{P}+", piece)) for piece in target.pieces()]
        )

    def bias(self, source: tf.Tensor) -> tf.Tensor:
        """[sentences, slots]: what writing each adds to a hypothesis's total."""
        return tf.where(_present(source, self._source_ids), REWARD, NEVER)

    def rewards(self, bias: tf.Tensor) -> tf.Tensor:
        """What a hypothesis with all of its sentence's slots has earned."""
        return tf.reduce_sum(tf.maximum(bias, 0.0), 1)

    def completed(self, tokens: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        """With the slots that each row lacks added at its end, but before a closing mark."""
        missing = (bias > 0) & ~_present(tokens, self.ids)
        added = tf.where(missing[..., None], self._words, 0)
        added = tf.reshape(added, [-1, self._word_tokens])
        last = tf.math.count_nonzero(tokens, 1, keepdims=True, dtype=tf.int32) - 1
        final = pick(tokens, tf.maximum(last, 0))
        mark = tf.where(tf.gather(self._closing, final), final, 0)
        body = tokens - tf.where(tf.range(tf.shape(tokens)[1]) == last, mark, 0)
        return packed(tf.concat([body, added, mark], 1))[:, :-1]  # the mark has left a gap


def _present(rows: tf.Tensor, ids: list[int]) -> tf.Tensor:
    return tf.reduce_any(rows[..., None] == tf.constant(ids, tf.int32), 1)
