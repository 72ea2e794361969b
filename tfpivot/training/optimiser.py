"""Adam and Muon, as plain ops on one replica's copy of each weight."""

import keras
import tensorflow as tf

from tfpivot.networks.layers import is_token_table

BETA_1, BETA_2, EPSILON = 0.9, 0.98, 1e-8

MUON_MOMENTUM, MUON_DECAY = 0.95, 0.05
MUON_STEP = 0.3  # the root mean square of an update, in learning rates; Adam's is about the same
# Keller Jordan's quintic Newton–Schulz iteration, which lifts small singular values fastest.
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Adam:
    """TensorFlow's fused kernel."""

    def __init__(self, weight: tf.Variable) -> None:
        self._weight = weight
        self.moments = [tf.Variable(tf.zeros(weight.shape), trainable=False) for _ in range(2)]

    def apply(self, gradient: tf.Tensor, rate: tf.Tensor, number: tf.Tensor) -> None:
        tf.raw_ops.ResourceApplyAdam(
            var=self._weight.handle,
            m=self.moments[0].handle,
            v=self.moments[1].handle,
            lr=rate,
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
        self.moments = [tf.Variable(tf.zeros(weight.shape), trainable=False)]

    def apply(self, gradient: tf.Tensor, rate: tf.Tensor, number: tf.Tensor) -> None:
        weight, (moment,) = self._weight, self.moments
        momentum = MUON_MOMENTUM * moment + gradient
        direction = orthogonalised(gradient + MUON_MOMENTUM * momentum)
        step = direction * (rate * MUON_STEP * max(weight.shape) ** 0.5)
        # Raw ops, since `assign` on a mirrored variable would reduce over the replicas again.
        tf.raw_ops.AssignVariableOp(resource=moment.handle, value=momentum)
        tf.raw_ops.AssignVariableOp(
            resource=weight.handle, value=weight * (1 - rate * MUON_DECAY) - step
        )


def optimiser_of(weight: keras.Variable, kind: str) -> Adam | Muon:
    """Muon is for matrices that map one state to another; a step uses few rows of a token table."""
    maps_states = len(weight.shape) == 2 and not is_token_table(weight)
    return Muon(weight.value) if kind == "muon" and maps_states else Adam(weight.value)


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """The same singular vectors, with all but the tiniest singular values brought near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return tf.transpose(orthogonalised(tf.transpose(matrix)))
    linear, cubic, quintic = QUINTIC
    x = matrix * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-20)
    diagonal = linear * tf.eye(matrix.shape[0])
    for _ in range(ITERATIONS):
        gram = tf.matmul(x, x, transpose_b=True)
        x = tf.matmul(diagonal + cubic * gram + quintic * tf.matmul(gram, gram), x)
    return x
