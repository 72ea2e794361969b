"""Starting TensorFlow quietly. Call `start_tensorflow` before importing a module that uses it."""

import functools
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MOST_CPU_PARTS = 8  # of a batch, side by side


@functools.cache
def start_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # No faster for these networks, and its cache grows with every new batch shape.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Otherwise the first op takes all the memory of every GPU.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with stderr_held_back():
        import tensorflow as tf
        import tensorflow_text  # noqa: F401  (registers the ops that exports use)

    tf.get_logger().setLevel("ERROR")
    import absl.logging

    absl.logging.set_verbosity(absl.logging.ERROR)


@functools.cache
def cpu_has(feature: str) -> bool:
    description = Path("/proc/cpuinfo")
    return description.exists() and feature in description.read_text().split()


def cpu_has_bfloat16() -> bool:
    return cpu_has("avx512_bf16")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_many_workers() -> bool:
    return bool(os.environ.get("TF_CONFIG"))


def start_tensorflow_for_small_ops() -> None:
    """One core per op, and many ops at once. Our graphs run parts of a batch side by side, which
    is half as fast again as sharing each small product among the cores."""
    start_tensorflow()
    import tensorflow as tf

    # A program that has used TensorFlow already keeps its own settings.
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(cores())


def start_tensorflow_for_training() -> None:
    """With an allocator that keeps its memory. Under malloc, a step's large tensors keep landing on
    new pages, which costs a quarter of its time."""
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    start_tensorflow_for_small_ops()


@contextmanager
def stderr_held_back() -> Iterator[None]:
    """Native libraries write to stderr as they load, before any log level applies."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except BaseException:
            held.seek(0)
            os.write(original, held.read())
            raise
        finally:
            os.dup2(original, 2)
            os.close(original)
