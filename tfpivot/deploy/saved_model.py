"""One exported version, loaded into a graph-mode session as TF Serving loads it."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfpivot import runtime
from tfpivot.deploy.model import Answer, output_names
from tfpivot.deploy.refusals import refusal_in
from tfpivot.deploy.versions import EXPORT_AGAIN
from tfpivot.errors import UserError

DEFAULT_SIGNATURE = "serving_default"
WARMUP_REQUESTS = Path("assets.extra", "tf_serving_warmup_requests")


class SavedModel:
    """Calls may come from several threads. They raise `Refusal` for input past a limit."""

    def __init__(self, folder: Path, thread_pools: int = 1) -> None:
        _run_first_session_quietly()
        self.folder = folder
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=_session_config(thread_pools))
        try:
            with self._session.graph.as_default():
                meta_graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            self._session.close()
            raise _damaged(folder, error) from error
        # Copies, since a reference would keep the whole graph's message in memory.
        self.signatures = {
            name: type(signature).FromString(signature.SerializeToString())
            for name, signature in meta_graph.signature_def.items()
        }

    def translate(
        self, signature: str, texts: Sequence[bytes], thread_pool: int = 0
    ) -> list[Answer]:
        """A call never waits for the threads of another `thread_pool`."""
        inputs, outputs = self.signatures[signature].inputs, self.signatures[signature].outputs
        with _raising_refusals():
            columns = self._session.run(
                [outputs[name].name for name in output_names(outputs)],
                {inputs["text"].name: np.array(texts, dtype=object)},
                tf.compat.v1.RunOptions(inter_op_thread_pool=thread_pool),
            )
        return _answers(columns)

    def translates(self, signature: str) -> bool:
        return signature in self.signatures and "text" in self.signatures[signature].inputs

    def alternatives(
        self, signature: str, texts: Sequence[bytes], count: int
    ) -> list[list[Answer]]:
        function = getattr(self._module, f"{signature}_alternatives")
        with _raising_refusals():
            found = function(tf.constant(list(texts), tf.string), tf.constant(count))
        tables = [found[name].numpy() for name in output_names(found)]
        return [_answers(columns) for columns in zip(*tables, strict=True)]

    def warm_up(self) -> None:
        try:
            records = list(tf.data.TFRecordDataset(str(self.folder / WARMUP_REQUESTS)))
        except tf.errors.OpError as error:
            raise _damaged(self.folder, error) from error
        for record in records:
            request = PredictionLog.FromString(record.numpy()).predict_log.request
            self.translate(request.model_spec.signature_name, request.inputs["text"].string_val[:])

    def close(self) -> None:
        """Also cancels the translations under way."""
        self._session.close()

    @functools.cached_property
    def _module(self) -> Any:
        """A session reaches signatures only, and the n-best functions are none."""
        return tf.saved_model.load(str(self.folder))


def _answers(columns: Sequence[np.ndarray]) -> list[Answer]:
    return [Answer(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _session_config(thread_pools: int) -> tf.compat.v1.ConfigProto:
    config = context.context().config  # a copy of what a session takes by default
    for pool in range(thread_pools):
        config.session_inter_op_thread_pool.add(
            num_threads=runtime.cores(), global_name=f"tfpivot-{pool}"
        )
    return config


def _damaged(folder: Path, error: Exception) -> UserError:
    return UserError(f"{folder} does not load ({str(error).strip()[:300]}). {EXPORT_AGAIN}")


@functools.cache
def _run_first_session_quietly() -> None:
    """A process's first session writes a notice about MLIR to stderr, at any log level."""
    with runtime.stderr_held_back(), tf.Graph().as_default(), tf.compat.v1.Session() as session:
        session.run(tf.no_op())


@contextmanager
def _raising_refusals() -> Iterator[None]:
    try:
        yield
    except tf.errors.InvalidArgumentError as error:
        refusal = refusal_in(error.message)
        if refusal is None:
            raise
        raise refusal from None
