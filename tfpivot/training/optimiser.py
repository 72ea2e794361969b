"""Adam and Muon, as plain ops on one replica's copy of each weight."""

from collections import defaultdict

import keras
import tensorflow as tf

from tfpivot.networks.layers import is_token_table
from tfpivot.networks.products import matmul

BETA_1, BETA_2, EPSILON = 0.9, 0.98, 1e-8

MUON_MOMENTUM, MUON_DECAY = 0.95, 0.2
MUON_STEP = 0.3  # the root mean square of an update, in learning rates; Adam's is about the same
# Beside Muon, in learning rates. A rare token has few steps in which to find its place.
ADAM_PACE = 4.0
# Newton–Schulz steps: the first lifts small singular values fastest, and the last evens them.
QUINTICS = [(3.9505, -6.3029, 2.6377), (3.7418, -5.5913, 2.3037), (2.8769, -3.1427, 1.2046)]
GROUP_VALUES = 120_000  # about what a core's cache holds


class Adam:
    """TensorFlow's fused kernel."""

    def __init__(self, weight: tf.Variable, pace: float = 1.0) -> None:
        self._weight, self._pace = weight, pace
        self.state = {"mean": _zeros(weight.shape), "square": _zeros(weight.shape)}
        self.state["updates"] = _zeros([])

    def apply(self, gradient: tf.Tensor, rate: tf.Tensor) -> None:
        number = self.state["updates"] + 1
        _assign(self.state["updates"], number)
        tf.raw_ops.ResourceApplyAdam(
            var=self._weight.handle,
            m=self.state["mean"].handle,
            v=self.state["square"].handle,
            lr=rate * self._pace,
            beta1=BETA_1,
            beta2=BETA_2,
            beta1_power=BETA_1**number,
            beta2_power=BETA_2**number,
            epsilon=EPSILON,
            grad=gradient,
        )


class Muon:
    """Nesterov momentum, orthogonalised: a matrix learns equally fast in all its directions."""

    def __init__(self, weight: tf.Variable) -> None:
        self._weight = weight
        self.state = {"momentum": _zeros(weight.shape)}

    def direction(self, gradient: tf.Tensor, precision: str) -> tf.Tensor:
        """Nesterov's, with the shorter side first."""
        momentum = MUON_MOMENTUM * self.state["momentum"] + gradient
        _assign(self.state["momentum"], momentum)
        return self._turned(tf.cast(gradient + MUON_MOMENTUM * momentum, precision))

    def apply(self, orthogonal: tf.Tensor, rate: tf.Tensor) -> None:
        weight = self._weight
        _assign(weight, weight * (1 - rate * MUON_DECAY))
        tf.raw_ops.ResourceApplyGradientDescent(
            var=weight.handle,
            alpha=rate * MUON_STEP * max(weight.shape) ** 0.5,
            delta=tf.cast(self._turned(orthogonal), tf.float32),
        )

    def _turned(self, matrix: tf.Tensor) -> tf.Tensor:
        rows, columns = self._weight.shape
        return tf.transpose(matrix) if rows > columns else matrix


def apply_gradients(
    optimisers: list[Adam | Muon], gradients: list[tf.Tensor], rate: tf.Tensor, precision: str
) -> None:
    """Matrices of one shape are orthogonalised together, a few at a time: a product of one small
    matrix costs little more than calling it, and the groups run side by side."""
    by_shape = defaultdict(list)
    for optimiser, gradient in zip(optimisers, gradients, strict=True):
        if isinstance(optimiser, Adam):
            optimiser.apply(gradient, rate)
        else:
            direction = optimiser.direction(gradient, precision)
            by_shape[tuple(direction.shape)].append((optimiser, direction))
    for (rows, columns), alike in by_shape.items():
        size = max(1, GROUP_VALUES // (rows * columns))
        for start in range(0, len(alike), size):
            muons, directions = zip(*alike[start : start + size], strict=True)
            made = tf.unstack(orthogonalised(tf.stack(directions)))
            for muon, orthogonal in zip(muons, made, strict=True):
                muon.apply(orthogonal, rate)


class Optimiser:
    """One Adam or Muon for each weight, whichever objectives and stages train it."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._by_weight: dict[int, Adam | Muon] = {}

    def of(self, weight: keras.Variable) -> Adam | Muon:
        if id(weight) not in self._by_weight:
            self._by_weight[id(weight)] = optimiser_of(weight, self._kind)
        return self._by_weight[id(weight)]

    def state(self, weights: dict[str, keras.Variable]) -> dict[str, tf.Variable]:
        """That of the trained among `weights`, named after them."""
        return {
            f"{name}/{part}": variable
            for name, weight in weights.items()
            if id(weight) in self._by_weight
            for part, variable in self.of(weight).state.items()
        }


def optimiser_of(weight: keras.Variable, kind: str) -> Adam | Muon:
    """Muon is for matrices that map one state to another; a step uses few rows of a token table."""
    maps_states = len(weight.shape) == 2 and not is_token_table(weight)
    if kind != "muon":
        return Adam(weight.value)
    return Muon(weight.value) if maps_states else Adam(weight.value, ADAM_PACE)


def orthogonalised(x: tf.Tensor) -> tf.Tensor:
    """Rows that are nearly orthonormal, and span what they did. They are first scaled by their
    overlap with the others, which bounds the singular values far more tightly than the norm does,
    and so saves steps (Turbo-Muon, Boissin et al. 2025)."""
    for number, (linear, cubic, quintic) in enumerate(QUINTICS):
        gram = matmul(x, x, transpose_b=True)
        if not number:
            overlap = tf.reduce_sum(tf.abs(tf.cast(gram, tf.float32)), -1, keepdims=True)
            scale = tf.cast(tf.math.rsqrt(overlap + 1e-30), x.dtype)
            x, gram = x * scale, gram * scale * tf.linalg.matrix_transpose(scale)
        x = linear * x + matmul(cubic * gram + quintic * matmul(gram, gram), x)
    return x


def _zeros(shape: tf.TensorShape | list[int]) -> tf.Variable:
    return tf.Variable(tf.zeros(shape), trainable=False)


def _assign(variable: tf.Variable, value: tf.Tensor) -> None:
    # A raw op, since `assign` on a mirrored variable would reduce over the replicas again.
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)
