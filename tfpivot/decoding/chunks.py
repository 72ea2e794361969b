"""Decoding many sentences: sort by length, search small chunks side by side, restore the order."""

from collections.abc import Callable

import tensorflow as tf

from tfpivot.decoding.search import Found, length_limits

# A step's ops are too small to share among cores, but whole chunks can run side by side.
CONCURRENT_CHUNKS = 8
SMALLEST_HALF = 4


def search_in_chunks(
    search: Callable[[tf.Tensor], Found], source: tf.Tensor, chunk_size: int
) -> Found:
    """`source` is padded and has at least one row."""
    lengths = tf.math.count_nonzero(source, 1, dtype=tf.int32)
    # Longest first, so that no core is left alone with the slowest chunk at the end.
    _, order = tf.math.top_k(lengths, tf.size(lengths))
    longest = tf.reduce_max(length_limits(source))
    # A server's batch is often one chunk's worth, which would leave a core idle.
    size = tf.minimum(chunk_size, tf.maximum((tf.size(order) + 1) // 2, SMALLEST_HALF))
    chunks = (tf.size(order) + size - 1) // size

    def one_chunk(index: tf.Tensor, tokens: tf.TensorArray, scores: tf.TensorArray) -> tuple:
        rows = order[index * size : (index + 1) * size]
        found = search(tf.gather(source, rows)[:, : lengths[rows[0]]])
        padded = tf.pad(found.tokens, [[0, 0], [0, 0], [0, longest - tf.shape(found.tokens)[2]]])
        return index + 1, tokens.write(index, padded), scores.write(index, found.scores)

    _, tokens, scores = tf.while_loop(
        lambda index, *_: index < chunks,
        one_chunk,
        (
            0,
            tf.TensorArray(tf.int32, chunks, infer_shape=False, element_shape=[None] * 3),
            tf.TensorArray(tf.float32, chunks, infer_shape=False, element_shape=[None] * 2),
        ),
        parallel_iterations=CONCURRENT_CHUNKS,
    )
    back = tf.math.invert_permutation(order)
    return Found(tf.gather(tokens.concat(), back), tf.gather(scores.concat(), back))
