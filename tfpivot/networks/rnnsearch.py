"""RNNSearch (Bahdanau et al. 2014): a bidirectional GRU encoder and additive attention."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from tfpivot.config import NetworkConfig
from tfpivot.decoding.interface import Tensors
from tfpivot.networks.layers import (
    SeededDropout,
    TokenTable,
    padding_bias,
    project,
    seed_input,
    token_input,
    value,
)
from tfpivot.networks.linked_vectors import vectors_from_partners
from tfpivot.networks.recurrent import Recurrent

COPYING_GAIN, FORGETTING_BIAS = 1.5, -1.5


class Reversed(keras.layers.Layer):
    """Each sentence backwards, with its padding still at the end."""

    def call(self, x: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        lengths = tf.math.count_nonzero(ids, 1, keepdims=True, dtype=tf.int32)
        time = tf.range(tf.shape(ids)[1])
        return tf.gather(x, tf.where(time < lengths, lengths - 1 - time, time), batch_dims=1)

    def compute_output_shape(self, x_shape: tuple, ids_shape: tuple) -> tuple:
        return x_shape


class AttentiveCell(NamedTuple):
    """The decoder's arithmetic, which training and search share."""

    initial: tf.Tensor
    key: tf.Tensor
    query: tf.Tensor
    energy: tf.Tensor
    from_token: tf.Tensor
    from_context: tf.Tensor
    from_state: tf.Tensor
    bias: tf.Tensor
    readout: tf.Tensor

    def start(self, encoded: tf.Tensor, source: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        memory = [encoded, project(encoded, self.key), padding_bias(source, encoded.dtype)]
        backward = encoded[:, 0, -self.initial.shape[0] :]
        return memory, tf.tanh(tf.matmul(backward, self.initial))

    def advance(
        self, state: tf.Tensor, embedded: tf.Tensor, memory: Tensors
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Read the last token, then attend. Gives the new state and its context."""
        encoded, keys, bias = memory
        token_gates = tf.matmul(embedded, self.from_token) + self.bias
        query = tf.matmul(tf.concat([state, embedded], 1), self.query)
        query = tf.reshape(query, [tf.shape(keys)[0], -1, 1, keys.shape[-1]])
        energies = project(tf.tanh(keys[:, None] + query), self.energy)[..., 0]
        context = tf.matmul(tf.nn.softmax(energies + bias[:, None]), encoded)
        context = tf.reshape(context, [-1, encoded.shape[-1]])

        reset_in, update_in, new_in = tf.split(
            token_gates + tf.matmul(context, self.from_context), 3, 1
        )
        reset_own, update_own, new_own = tf.split(tf.matmul(state, self.from_state), 3, 1)
        update = tf.sigmoid(update_in + update_own)
        new = tf.tanh(new_in + tf.sigmoid(reset_in + reset_own) * new_own)
        return new + update * (state - new), context

    def read_out(self, state: tf.Tensor, context: tf.Tensor, embedded: tf.Tensor) -> tf.Tensor:
        """A maxout layer."""
        both = project(tf.concat([state, context, embedded], -1), self.readout)
        half = self.readout.shape[1] // 2
        return tf.maximum(both[..., :half], both[..., half:])


class AttentiveGru(keras.layers.Layer):
    def __init__(self, hidden: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden = hidden

    def build(self, embedded_shape: tuple, encoded_shape: tuple) -> None:
        hidden, width, context = self.hidden, embedded_shape[-1], encoded_shape[-1]
        shapes = AttentiveCell(
            initial=(context // 2, hidden),
            key=(context, width),
            query=(hidden + width, width),
            energy=(width, 1),
            from_token=(width, 3 * hidden),
            from_context=(context, 3 * hidden),
            from_state=(hidden, 3 * hidden),
            bias=(1, 3 * hidden),
            readout=(hidden + context + width, 2 * width),
        )
        self.kernels = [self.add_weight(shape=s, name=name) for name, s in shapes._asdict().items()]

    def call(self, embedded: tf.Tensor, encoded: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
        cell = AttentiveCell(*map(tf.convert_to_tensor, self.kernels))
        memory, state = cell.start(encoded, source)
        states, contexts = tf.scan(
            lambda last, token: cell.advance(last[0], token, memory),
            tf.transpose(embedded, (1, 0, 2)),
            (state, encoded[:, 0]),
        )
        return cell.read_out(
            tf.transpose(states, (1, 0, 2)), tf.transpose(contexts, (1, 0, 2)), embedded
        )

    def compute_output_shape(self, embedded_shape: tuple, encoded_shape: tuple) -> tuple:
        return embedded_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"hidden": self.hidden}


class RnnSearch(Recurrent):
    @staticmethod
    def build_parts(
        settings: NetworkConfig, source_size: int, target_size: int
    ) -> tuple[keras.Model, keras.Model, TokenTable]:
        source, previous, seed = token_input("source"), token_input("previous"), seed_input()

        def dropped(x: keras.KerasTensor, name: str) -> keras.KerasTensor:
            return SeededDropout(settings.dropout, name=f"{name}_dropout")(x, seed)

        def gru(name: str) -> keras.Layer:
            return keras.layers.GRU(settings.hidden // 2, return_sequences=True, name=name)

        x = dropped(TokenTable(source_size, settings.width, name="source_tokens")(source), "source")
        backward = Reversed()(gru("backward")(Reversed()(x, source)), source)
        both = dropped(keras.ops.concatenate([gru("forward")(x), backward], -1), "encoder")
        encoder = keras.Model([source, seed], both, name="encoder")

        table = TokenTable(target_size, settings.width, name="target_tokens")
        encoded = keras.Input(both.shape[1:], dtype=table.compute_dtype, name="encoded")
        embedded = dropped(table(previous), "target")
        states = dropped(
            AttentiveGru(settings.hidden, name="attentive")(embedded, encoded, source), "decoder"
        )
        return (
            encoder,
            keras.Model([encoded, source, previous, seed], states, name="decoder"),
            table,
        )

    def start_from_links(self, links: sparse.csr_matrix, seed: int) -> None:
        sources, targets = (
            self.encoder.get_layer("source_tokens").vectors,
            self.target_table.vectors,
        )
        sources.assign(vectors_from_partners(sources.numpy(), links, targets.numpy()))
        self._start_by_copying(seed)

    def _start_by_copying(self, seed: int) -> None:
        """The vector of the word attended to then reaches the output layer almost unchanged."""
        width, hidden = self.settings.width, self.settings.hidden
        rotation = np.asarray(keras.initializers.Orthogonal(seed=seed)((width, hidden // 2 * 2)))
        for name, half in zip(("forward", "backward"), np.split(rotation, 2, 1), strict=True):
            gru, units = self.encoder.get_layer(name), hidden // 2
            kernel, recurrent, bias = gru.get_weights()  # columns: update, reset, candidate
            kernel[:, -units:], bias[0, :units] = half, FORGETTING_BIAS
            gru.set_weights([kernel, recurrent, bias])
        readout = AttentiveCell(*self.decoder.get_layer("attentive").kernels).readout
        from_context = np.pad(np.tile(rotation.T, 2), [(hidden, width), (0, 0)])
        readout.assign_add(COPYING_GAIN * from_context)

    def step_decoder(self) -> "RnnSearchSteps":
        return RnnSearchSteps(self)


class RnnSearchSteps:
    def __init__(self, network: RnnSearch) -> None:
        self._encode, self._hidden = network.frozen_encoder(), network.settings.hidden
        self._cell = AttentiveCell(*map(value, network.decoder.get_layer("attentive").kernels))
        self.output_vectors = network.output_vectors()
        self._embeddings = self.output_vectors * network.settings.width**0.5

    def start(self, source: tf.Tensor) -> tuple[Tensors, Tensors]:
        memory, state = self._cell.start(self._encode(source), source)
        return memory, [state]

    def cache_shapes(self) -> list[tf.TensorShape]:
        return [tf.TensorShape([None, self._hidden])]

    def step(
        self, tokens: tf.Tensor, position: tf.Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[tf.Tensor, Tensors]:
        embedded = tf.gather(self._embeddings, tokens)
        state, context = self._cell.advance(cache[0], embedded, memory)
        return self._cell.read_out(state, context, embedded), [state]
