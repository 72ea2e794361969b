"""Starting and stopping the server's parts, which all run on one event loop."""

import asyncio
import functools
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from tfpivot.deploy.server.batching import Batcher
from tfpivot.deploy.server.grpc_api import serving_grpc
from tfpivot.deploy.server.rest_api import serving_rest
from tfpivot.deploy.server.service import Service
from tfpivot.deploy.server.watcher import VersionWatcher


class Server:
    def __init__(self, model: Path, host: str, port: int, rest_port: int, name: str) -> None:
        self._parts = AsyncExitStack()
        self.port, self.rest_port = port, rest_port
        url_host = f"[{host}]" if ":" in host else host
        _wait_for(self._start(model, host, url_host, name))
        self.url = f"grpc://{url_host}:{self.port}/{name}"
        self.rest_url = f"http://{url_host}:{self.rest_port}/v1/models/{name}"

    def stop(self) -> None:
        """Takes no new request, gives those under way time to finish, and unloads the model."""
        _wait_for(self._parts.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    async def _start(self, model: Path, host: str, url_host: str, name: str) -> None:
        async with AsyncExitStack() as parts:
            batcher = Batcher()
            watcher = VersionWatcher(model, batcher.finished_with)
            service = Service(name, watcher, batcher)
            await parts.enter_async_context(watcher.watching())
            await parts.enter_async_context(batcher.running())
            self.rest_port = await parts.enter_async_context(
                serving_rest(service, host, self.rest_port)
            )
            self.port = await parts.enter_async_context(serving_grpc(service, url_host, self.port))
            self._parts = parts.pop_all()


def _wait_for(coroutine: Coroutine[Any, Any, None]) -> None:
    asyncio.run_coroutine_threadsafe(coroutine, _event_loop()).result()


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the process, as grpc.aio shares a single poller among all loops."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tfpivot-server", daemon=True).start()
    return loop
