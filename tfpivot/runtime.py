"""Starting TensorFlow quietly. Call `start_tensorflow` before importing a module that uses it."""

import functools
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@functools.cache
def start_tensorflow() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    with _stderr_held_back():
        import tensorflow as tf
        import tensorflow_text  # noqa: F401  (registers the ops that exports use)

    tf.get_logger().setLevel("ERROR")
    import absl.logging

    absl.logging.set_verbosity(absl.logging.ERROR)


@contextmanager
def _stderr_held_back() -> Iterator[None]:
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
