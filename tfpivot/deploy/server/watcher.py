"""Keeping the newest good version of an export folder loaded, with no gap between versions."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tensorflow_serving.apis.get_model_status_pb2 import ModelVersionStatus

from tfpivot.deploy.saved_model import SavedModel
from tfpivot.deploy.server.batching import Lane
from tfpivot.deploy.versions import (
    Manifest,
    is_number,
    is_saved_model,
    resolve_version,
    verified_manifest,
    versions_newest_first,
)

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0

Fingerprint = frozenset[tuple[Path, int, int]]


class VersionWatcher:
    """`model` answers as version `number`. The old one answers until the new one is warm."""

    model: SavedModel
    manifest: Manifest
    number: int

    def __init__(self, path: Path, finished_with: Callable[[SavedModel], Awaitable[None]]) -> None:
        self.statuses: dict[int, ModelVersionStatus] = {}
        self._path = path
        self._finished_with = finished_with
        self._serving: Fingerprint | None = None
        self._failed: dict[Path, Fingerprint] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        newest = resolve_version(self._path)
        pinned = is_saved_model(self._path)
        errors = await self._use_first_good(
            [newest] if pinned else versions_newest_first(newest.parent)
        )
        if self._serving is None:
            raise errors[0]
        self._warn_of(errors)
        if not pinned:
            self._start(self._poll(newest.parent))
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            self.model.close()

    def _start(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _poll(self, export_root: Path) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(OSError):  # removed while we looked
                self._warn_of(await self._use_first_good(versions_newest_first(export_root)))

    async def _use_first_good(self, folders: list[Path]) -> list[Exception]:
        """Returns why the folders before it did not load."""
        errors = []
        for folder in folders:
            fingerprint = _fingerprint(folder)
            if fingerprint == self._serving:
                break
            # A version that failed is tried again once its files change, as in a slow copy.
            if fingerprint != self._failed.get(folder):
                self._report(_number(folder), "LOADING")
                try:
                    self._use(*await asyncio.to_thread(_load, folder), fingerprint)
                    break
                except Exception as error:
                    errors.append(error)
                    self._failed[folder] = fingerprint
                    self._report(_number(folder), "END", "It does not load; see the server's log.")
            # Damage on disk does not reach the copy in memory, which beats an older version.
            if self._serving is not None and folder == self.model.folder:
                break
        return errors

    def _use(self, model: SavedModel, manifest: Manifest, fingerprint: Fingerprint) -> None:
        if self._serving is not None:
            self._start(self._unload(self.model, self.number))
        self.model, self.manifest, self.number = model, manifest, _number(model.folder)
        self._serving = fingerprint
        self.statuses[self.number] = ModelVersionStatus(
            version=self.number, state="AVAILABLE", status={}
        )
        log.info("Serving version %d from %s", self.number, model.folder)

    async def _unload(self, model: SavedModel, number: int) -> None:
        self._report(number, "UNLOADING")
        try:
            await self._finished_with(model)
        finally:
            model.close()
        del model
        gc.collect()  # a graph is full of cycles, and may hold all the weights
        self._report(number, "END")

    def _warn_of(self, errors: list[Exception]) -> None:
        for error in errors:
            log.warning("Serving version %d instead of a damaged one: %s", self.number, error)

    def _report(self, number: int, state: str, error: str = "") -> None:
        # A version replaced in place stays available throughout.
        if self._serving is None or number != self.number:
            status = {"error_code": "UNKNOWN" if error else "OK", "error_message": error}
            self.statuses[number] = ModelVersionStatus(version=number, state=state, status=status)


def _load(folder: Path) -> tuple[SavedModel, Manifest]:
    manifest = verified_manifest(folder)
    model = SavedModel(folder, thread_pools=len(Lane))
    model.warm_up()
    return model, manifest


def _number(folder: Path) -> int:
    return int(folder.name) if is_number(folder.name) else 1


def _fingerprint(folder: Path) -> Fingerprint:
    stats = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items())
