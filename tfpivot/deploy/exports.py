"""Publishing a translation graph as the next version of an export folder."""

import errno
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tensorflow as tf
from filelock import FileLock, Timeout
from tensorflow_serving.apis import prediction_log_pb2

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.saved_model import DEFAULT_SIGNATURE, WARMUP_REQUESTS
from tfpivot.deploy.tensors import predict_request
from tfpivot.deploy.versions import MANIFEST, MANIFEST_FORMAT, checksum, numbered_folders


def publish(
    export_root: Path,
    module: tf.Module,
    signatures: dict[str, tf.types.experimental.ConcreteFunction],
    directions: list[Direction],
    details: dict[str, Any],
) -> Path:
    """Save `module`. A server that watches `export_root` sees all of the version or none of it."""
    signatures = {**signatures, DEFAULT_SIGNATURE: signatures[signature_name(directions[0])]}
    manifest: dict[str, Any] = {
        "format": MANIFEST_FORMAT,
        "directions": directions,
        "details": details,
    }
    with partial_version(export_root) as partial:
        (partial / MANIFEST).parent.mkdir()
        tf.saved_model.save(module, str(partial), signatures=signatures)
        _write_warmup_requests(partial / WARMUP_REQUESTS, list(signatures))
        files = sorted(filter(Path.is_file, partial.rglob("*")))
        manifest["sha256"] = {
            path.relative_to(partial).as_posix(): checksum(path) for path in files
        }
        (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        for path in [*partial.rglob("*"), partial]:
            _sync(path)
        version = rename_to_next_version(partial)
        _sync(export_root)
        return version


@contextmanager
def partial_version(export_root: Path) -> Iterator[Path]:
    """An empty folder that servers pass over, and that is removed unless it has been renamed.

    Its exporter holds a lock on it, so one whose lock is free was left by a killed export.
    """
    export_root.mkdir(parents=True, exist_ok=True)
    for abandoned in filter(Path.is_dir, list(export_root.glob(".partial-*"))):
        with suppress(Timeout), _locked_then_removed(abandoned):
            pass
    partial = export_root / f".partial-{uuid.uuid4().hex}"
    with _locked_then_removed(partial):
        partial.mkdir()
        yield partial


@contextmanager
def _locked_then_removed(folder: Path) -> Iterator[None]:
    lock = folder.with_name(f"{folder.name}.lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)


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
            request = predict_request("tfpivot", signature, [b"A b c."])
            log = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            writer.write(log.SerializeToString())


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
