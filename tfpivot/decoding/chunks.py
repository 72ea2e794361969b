"""Decoding many sentences: sort by length, search small chunks side by side, restore the order."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

# A step's ops are too small to share among cores, but whole chunks can run side by side.
CONCURRENT_CHUNKS = 8
SMALLEST_HALF = 4
# These wait for another thread of the pool, and when every thread does so, none goes on.
WAITING_OPS = {
    "If",
    "StatelessIf",
    "Case",
    "StatelessCase",
    "PartitionedCall",
    "StatefulPartitionedCall",
}
CHUNK_HYPOTHESES = 128
CHUNK_TOKENS = 128 * 96  # that its hypotheses may reach: larger caches fall out of the CPU's


def search_in_chunks(
    search: Callable[[tf.Tensor], Any],
    source: tf.Tensor,
    limits: tf.Tensor,
    width: tf.Tensor | int,
    nothing: Any,
) -> Any:
    """`search` follows `width` hypotheses for each padded row, up to its limit. Its results are
    laid over `nothing`, which has a row for each."""
    lengths = tf.math.count_nonzero(source, 1, dtype=tf.int32)
    count = tf.size(lengths)
    # Longest first, so that no core is left alone with the slowest chunk at the end.
    _, order = tf.math.top_k(lengths, count)
    # A server's batch is often one chunk's worth, which would leave a core idle.
    half = tf.maximum((count + 1) // 2, SMALLEST_HALF)
    hypotheses = tf.minimum(CHUNK_HYPOTHESES, CHUNK_TOKENS // tf.gather(limits, order))
    sizes = tf.clip_by_value(hypotheses // width, 1, half)

    def one_chunk(start: tf.Tensor, found: Any) -> tuple:
        end = start + sizes[start]
        rows = order[start:end]
        part = search(tf.gather(source, rows)[:, : lengths[rows[0]]])
        return end, tf.nest.map_structure(
            lambda whole, new: tf.tensor_scatter_nd_update(whole, rows[:, None], new), found, part
        )

    return tf.while_loop(
        lambda start, _: start < count,
        one_chunk,
        (0, nothing),
        parallel_iterations=CONCURRENT_CHUNKS,
    )[1]


def on_one_thread(function: Callable[..., Any], signature: list[Any]) -> Callable[..., Any]:
    """`function`, traced once, to be run op after op on one CPU thread, as tf.data runs its own.
    TensorFlow's usual executor spends a quarter of a small network's step on scheduling."""

    def checked(*arguments: Any) -> Any:
        result = function(*arguments)
        _refuse_waiting_ops(tf.compat.v1.get_default_graph())
        return result

    traced = tf.function(
        checked, signature, autograph=False, experimental_attributes={"_noinline": True}
    )

    def call(*arguments: Any) -> Any:
        with (
            tf.device("/CPU:0"),
            tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"),
        ):
            return traced(*arguments)

    return call


def _refuse_waiting_ops(graph: tf.Graph) -> None:
    definition = graph.as_graph_def()
    bodies = [definition.node, *(function.node_def for function in definition.library.function)]
    if waiting := [node.name for body in bodies for node in body if node.op in WAITING_OPS]:
        raise TypeError(f"a search may hold no tf.cond or nested tf.function, but has {waiting}")
