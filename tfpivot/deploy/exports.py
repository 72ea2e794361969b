"""Publishing a translation graph as the next version of an export folder."""

import errno
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.saved_model import DEFAULT_SIGNATURE, WARMUP_REQUESTS
from tfpivot.deploy.tensors import predict_request
from tfpivot.deploy.versions import MANIFEST, MANIFEST_FORMAT, numbered_folders


def publish(
    export_root: Path,
    module: tf.Module,
    signatures: dict[str, tf.types.experimental.ConcreteFunction],
    directions: list[Direction],
    details: dict[str, Any],
) -> Path:
    """Save `module`. A server that watches `export_root` sees all of the version or none of it."""
    signatures = {**signatures, DEFAULT_SIGNATURE: signatures[signature_name(directions[0])]}
    manifest = {"format": MANIFEST_FORMAT, "directions": directions, "details": details}
    # Servers pass over a folder whose name is not a number.
    partial = export_root / f".partial-{uuid.uuid4().hex}"
    (partial / MANIFEST).parent.mkdir(parents=True)
    try:
        tf.saved_model.save(module, str(partial), signatures=signatures)
        (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        _write_warmup_requests(partial / WARMUP_REQUESTS, list(signatures))
        for path in [*partial.rglob("*"), partial]:
            _sync(path)
        version = rename_to_next_version(partial)
        _sync(export_root)
        return version
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def rename_to_next_version(folder: Path) -> Path:
    while True:
        version = folder.with_name(str(max(numbered_folders(folder.parent), default=0) + 1))
        try:
            return folder.rename(version)
        except OSError as error:
            # Another exporter may have taken the number first.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise


def _write_warmup_requests(path: Path, signatures: list[str]) -> None:
    """A signature is optimised at its first call; servers make that call before any client does."""
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in signatures:
            request = predict_request("tfpivot", signature, [b"1 2 3."])
            log = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            writer.write(log.SerializeToString())


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
