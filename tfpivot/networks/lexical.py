"""A Transformer that is told what a word aligner knows (after Arthur, Neubig and Nakamura 2016).

One more attention head looks at the source, and the likely translations of the tokens that it
attends to get higher logits. A sentence has only a few candidates, so this costs little.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from tfpivot.data.tokens import END, FIRST_TAG, PAD
from tfpivot.decoding.interface import Stepped, Tensors
from tfpivot.networks.layers import padding_bias, project, value
from tfpivot.networks.losses import TokenLosses, token_losses
from tfpivot.networks.products import matmul, softmax
from tfpivot.networks.transformer import Transformer
from tfpivot.networks.transformer_steps import TransformerSteps

TRANSLATIONS, CANDIDATES = 12, 128  # of a token, and of a sentence
HEAD_DEPTH = 64
MEMORIES = 5  # tensors that the head keeps of a sentence
FLOOR = 0.002  # the chance of a token that is no candidate
FIRST_RESERVE = 0.5  # the gate starts at three quarters
ROUNDING = 0.1  # by so much a log-probability may pass zero in bfloat16


class LexicalHead(keras.layers.Layer):
    def __init__(self, size: int, width: int, languages: int, **kwargs: Any) -> None:
        super().__init__(autocast=False, dtype="float32", **kwargs)
        self.size, self.width, self.languages = size, width, languages
        self.build(None)

    def build(self, input_shape: None) -> None:
        small = keras.initializers.RandomNormal(stddev=(2 * self.width) ** -0.5)
        self.query, self.key = (
            self.add_weight(shape=(self.width, HEAD_DEPTH), initializer=small, name=name)
            for name in ("query", "key")
        )
        self.gate = self.add_weight(shape=(self.width,), initializer="zeros", name="gate")
        # Token numbers as floats, like every other weight of a checkpoint.
        self.translations, self.chances, self.usage = (
            self.add_weight(shape=(self.size, n), initializer="zeros", name=name, trainable=False)
            for name, n in (
                ("translations", TRANSLATIONS),
                ("chances", TRANSLATIONS),
                ("usage", self.languages),
            )
        )

    def new_tokens(self) -> np.ndarray:
        return END + np.flatnonzero(~self.chances.numpy()[END:].any(1))

    def fill(self, table: sparse.csr_matrix, usage: np.ndarray) -> None:
        """For the new tokens. `table` holds the chance of each token's translations, and `usage`
        how much each token belongs to each language, from 0 to 1."""
        weights = self.translations, self.chances, self.usage
        tokens, chances, used = (np.array(weight.numpy()) for weight in weights)
        for token in self.new_tokens():
            row = slice(*table.indptr[token : token + 2])
            best = np.argsort(-table.data[row], kind="stable")[:TRANSLATIONS]
            tokens[token, : len(best)] = table.indices[row][best]
            chances[token, : len(best)] = table.data[row][best]
            used[token] = usage[token]
        for weight, filled in zip(weights, (tokens, chances, used), strict=True):
            weight.assign(filled)


class _Head:
    """The head's arithmetic, for training and for the search. Its products are made in `dtype`."""

    def __init__(self, layer: LexicalHead, dtype: tf.DType = tf.float32) -> None:
        self._size, self._count = layer.size, min(CANDIDATES, layer.size)
        self._translations = tf.cast(value(layer.translations), tf.int32)
        self._chances = value(layer.chances) / FLOOR
        self._usage = value(layer.usage)
        query, gate = value(layer.query) * HEAD_DEPTH**-0.5, value(layer.gate)[:, None]
        self._query, self._key, self._gate = (
            tf.cast(kernel, dtype) for kernel in (query, value(layer.key), gate)
        )

    def memory(self, source: tf.Tensor, encoded: tf.Tensor) -> Tensors:
        tokens, chances = tf.gather(self._translations, source), tf.gather(self._chances, source)
        sentences, length = tf.unstack(tf.shape(source))
        places = tokens + (tf.range(sentences) * self._size)[:, None, None]
        totals = tf.math.unsorted_segment_sum(chances, places, sentences * self._size)
        candidates = tf.math.top_k(tf.reshape(totals, [-1, self._size]), self._count).indices
        # Each translation's place among the candidates; one that is none has -1, and is dropped.
        own = candidates + (tf.range(sentences) * self._size)[:, None]
        ranks = tf.broadcast_to(tf.range(1, self._count + 1), tf.shape(own))
        rank = tf.gather(tf.math.unsorted_segment_sum(ranks, own, sentences * self._size), places)
        cells = tf.reshape(tf.range(sentences * length) * self._count, [sentences, length, 1])
        spread = tf.math.unsorted_segment_sum(
            chances, tf.where(rank > 0, cells + rank - 1, -1), sentences * length * self._count
        )
        keys = project(encoded, self._key)
        spread = tf.cast(tf.reshape(spread, [sentences, length, self._count]), keys.dtype)
        usage = tf.transpose(tf.gather(self._usage, candidates), (0, 2, 1))
        return [candidates, spread, usage, keys, padding_bias(source, keys.dtype)[:, None]]

    def bonuses(self, states: tf.Tensor, tag: tf.Tensor, memory: Tensors) -> tf.Tensor:
        """What each candidate's logit gains, [sentences, states, candidates]. `tag` is
        [sentences, 1 or states]: one table serves all languages, and only the target's may gain."""
        _, chances, usage, keys, padding = memory
        wanted = tf.gather(usage, tag - FIRST_TAG, batch_dims=1)
        scores = matmul(project(states, self._query), keys, transpose_b=True) + padding
        trust = 2 * tf.sigmoid(tf.cast(project(states, self._gate), tf.float32) - FIRST_RESERVE)
        expected = tf.cast(matmul(softmax(scores), chances), tf.float32)
        return trust * tf.math.log(1 + wanted * expected)


class LexicalTransformer(Transformer):
    def __init__(self, *arguments: Any, languages: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.head = LexicalHead(self.target_size, self.settings.width, languages, name="lexical")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"languages": self.head.languages}

    def token_losses(
        self,
        source: tf.Tensor,
        target: tf.Tensor,
        seed: tf.Tensor,
        training: bool,
        smoothing: float,
        twins: bool = False,
    ) -> TokenLosses:
        """The plain loss, corrected for the candidates: only they change the softmax's sum."""
        encoded = self.encoder([source, seed], training=training)
        states = self.decoder([encoded, source, target[:, :-1], seed], training=training)
        vectors, labels, head = self.output_vectors(), target[:, 1:], _Head(self.head, states.dtype)
        plain, divergence = token_losses(states, vectors, labels, twins=twins)
        memory = head.memory(source, encoded)
        bonuses, candidates = head.bonuses(states, target[:, :1], memory), memory[0]
        offered = tf.cast(tf.gather(vectors, candidates), states.dtype)
        logits = tf.cast(matmul(states, offered, transpose_b=True), tf.float32)
        states = tf.cast(states, tf.float32)
        label_logits = tf.reduce_sum(states * tf.gather(vectors, labels), 2)
        chances = tf.exp(tf.minimum(logits - (plain + label_logits)[..., None], ROUNDING))
        growth = tf.math.log(1 + tf.reduce_sum(chances * (tf.exp(bonuses) - 1), 2))
        is_label = tf.cast(candidates[:, None] == labels[..., None], tf.float32)
        own = tf.reduce_sum(bonuses * is_label, 2)
        mean_logits = project(states, tf.reduce_mean(vectors, 0)[:, None])[..., 0]
        mean_logits += tf.reduce_sum(bonuses, 2) / self.target_size
        losses = plain + growth - own + smoothing * (label_logits + own - mean_logits)
        return TokenLosses(tf.where(labels != PAD, losses, 0.0), divergence)

    def step_decoder(self) -> "LexicalSteps":
        return LexicalSteps(self)


class LexicalSteps(TransformerSteps):
    def __init__(self, network: LexicalTransformer) -> None:
        super().__init__(network)
        self._head, self._size = _Head(network.head), network.target_size
        gain = value(network.decoder.get_layer("decoder_norm").gain)
        self._to_states = gain * network.settings.width**0.5

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        memory, cache = super().start(source)
        return memory + self._head.memory(source, self._encode(source)), [*cache, source[:, 0] * 0]

    def cache_shapes(self) -> list[tf.TensorShape]:
        """The last is the target's tag, which is the first token."""
        return [*super().cache_shapes(), tf.TensorShape([None])]

    def step(  # type: ignore[override]  # both are what `StepDecoder` allows
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> Stepped:
        tag = tf.where(position == 0, tokens, cache[-1])
        states, cache = super().step(tokens, position, memory, cache[:-1])
        candidates = memory[-MEMORIES]
        by_sentence = tf.reshape(
            states * self._to_states, [tf.shape(candidates)[0], -1, self._width]
        )
        bonuses = self._head.bonuses(
            by_sentence, tf.reshape(tag, tf.shape(by_sentence)[:2]), memory[-MEMORIES:]
        )
        rows = tf.reshape(tf.range(tf.size(tokens)) * self._size, [tf.shape(candidates)[0], -1, 1])
        bias = tf.math.unsorted_segment_sum(
            bonuses, rows + candidates[:, None], tf.size(tokens) * self._size
        )
        return Stepped(states, [*cache, tag], tf.reshape(bias, [-1, self._size]))
