"""Matrix products and softmaxes, by oneDNN's kernels where a CPU trains in bfloat16.

TensorFlow's own switch, TF_ENABLE_ONEDNN_OPTS, gives oneDNN every op of the process. It compiles a
kernel for each new shape, which makes a search 2.5 times slower. So only these ops ask for it.
"""

from typing import Any

import tensorflow as tf

from tfpivot.runtime import cpu_has_bfloat16


def matmul(
    a: tf.Tensor, b: tf.Tensor, transpose_a: bool = False, transpose_b: bool = False
) -> tf.Tensor:
    """Of two matrices, or of two equal stacks of them."""
    a, b = tf.convert_to_tensor(a), tf.convert_to_tensor(b)
    if not _suits_onednn(a):
        return tf.matmul(a, b, transpose_a, transpose_b)

    @tf.custom_gradient
    def product(a: tf.Tensor, b: tf.Tensor) -> tuple[tf.Tensor, Any]:
        def gradient(dy: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            to_a = (b, dy, transpose_b, True) if transpose_a else (dy, b, False, not transpose_b)
            to_b = (dy, a, True, transpose_a) if transpose_b else (a, dy, not transpose_a, False)
            return _product(*to_a), _product(*to_b)

        return _product(a, b, transpose_a, transpose_b), gradient

    return product(a, b)


def softmax(logits: tf.Tensor) -> tf.Tensor:
    return _softmax(logits) if _suits_onednn(logits) else tf.nn.softmax(logits)


@tf.custom_gradient
def _softmax(logits: tf.Tensor) -> tuple[tf.Tensor, Any]:
    y = tf.ensure_shape(_onednn("_MklSoftmax", [logits]), logits.shape)
    return y, lambda dy: y * (dy - tf.reduce_sum(dy * y, -1, keepdims=True))


def _product(a: tf.Tensor, b: tf.Tensor, transpose_a: bool, transpose_b: bool) -> tf.Tensor:
    if a.shape.rank == 2:
        return _onednn("_MklMatMul", [a, b], transpose_a=transpose_a, transpose_b=transpose_b)
    return _onednn("_MklBatchMatMulV2", [a, b], adj_x=transpose_a, adj_y=transpose_b)


def _suits_onednn(x: tf.Tensor) -> bool:
    on_cpu = not tf.config.get_visible_devices("GPU")
    return x.dtype == tf.bfloat16 and tf.inside_function() and on_cpu and cpu_has_bfloat16()


def _onednn(kind: str, inputs: list[tf.Tensor], **flags: bool) -> tf.Tensor:
    value = tf.compat.v1.AttrValue
    attributes = {name: value(b=flag) for name, flag in flags.items()}
    attributes |= {
        "T": value(type=tf.bfloat16.as_datatype_enum),
        "_kernel": value(s=b"MklNameChangeOp"),
    }
    graph = tf.compat.v1.get_default_graph()
    return graph.create_op(kind, inputs, name=kind.lstrip("_"), attrs=attributes).outputs[0]
