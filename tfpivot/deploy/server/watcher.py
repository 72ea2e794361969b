"""Keeping the newest version of an export folder loaded, with no gap between versions."""

import asyncio
import gc
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tensorflow_serving.apis.get_model_status_pb2 import ModelVersionStatus

from tfpivot.deploy.saved_model import SavedModel
from tfpivot.deploy.versions import (
    is_number,
    is_saved_model,
    latest_version,
    read_manifest,
    resolve_version,
)

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0

Fingerprint = frozenset[tuple[Path, int, int]]


class VersionWatcher:
    """`model` answers as version `number`. The old one answers until the new one is warm."""

    model: SavedModel
    number: int

    def __init__(self, path: Path, finished_with: Callable[[SavedModel], Awaitable[None]]) -> None:
        self.statuses: dict[int, ModelVersionStatus] = {}
        self._path = path
        self._finished_with = finished_with
        self._stopping = asyncio.Event()

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        folder = resolve_version(self._path)
        self._serving = self._tried = _fingerprint(folder)
        self._use(await asyncio.to_thread(_load, folder))
        pinned = is_saved_model(self._path)
        polling = None if pinned else asyncio.create_task(self._poll(folder.parent))
        try:
            yield
        finally:
            self._stopping.set()
            if polling:
                await polling
            self.model.close()

    async def _poll(self, export_root: Path) -> None:
        while not await self._stops_within(POLL_SECONDS):
            try:
                folder = latest_version(export_root)
                if folder is None:
                    continue
                fingerprint = _fingerprint(folder)
            except OSError:  # removed while we looked
                continue
            # A version that failed is tried again once its files change, as in a slow copy.
            changed = fingerprint not in (self._serving, self._tried)
            self._tried = fingerprint
            if changed and await self._change_to(folder):
                self._serving = fingerprint

    async def _stops_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return self._stopping.is_set()

    async def _change_to(self, folder: Path) -> bool:
        self._report(_number(folder), "LOADING")
        try:
            model = await asyncio.to_thread(_load, folder)
        except Exception as error:
            log.warning("Still serving version %d: %s", self.number, error)
            self._report(_number(folder), "END", error="It does not load; see the server's log.")
            return False
        old_model, old_number = self.model, self.number
        self._use(model)
        self._report(old_number, "UNLOADING")
        await self._finished_with(old_model)
        old_model.close()
        del old_model
        gc.collect()  # a graph is full of cycles, and may hold all the weights
        self._report(old_number, "END")
        return True

    def _use(self, model: SavedModel) -> None:
        self.model, self.number = model, _number(model.folder)
        self.statuses[self.number] = ModelVersionStatus(
            version=self.number, state="AVAILABLE", status={}
        )
        log.info("Serving version %d from %s", self.number, model.folder)

    def _report(self, number: int, state: str, error: str = "") -> None:
        if number != self.number:  # a version replaced in place stays available throughout
            status = {"error_code": "UNKNOWN" if error else "OK", "error_message": error}
            self.statuses[number] = ModelVersionStatus(version=number, state=state, status=status)


def _load(folder: Path) -> SavedModel:
    read_manifest(folder)
    model = SavedModel(folder)
    model.warm_up()
    return model


def _number(folder: Path) -> int:
    return int(folder.name) if is_number(folder.name) else 1


def _fingerprint(folder: Path) -> Fingerprint:
    stats = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items())
