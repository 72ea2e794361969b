"""Starting and stopping the server's parts, which all run on one event loop."""

import asyncio
import functools
import threading
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from tfpivot.deploy.server import rest_api
from tfpivot.deploy.server.batching import Batcher
from tfpivot.deploy.server.grpc_api import serving_grpc
from tfpivot.deploy.server.http import new_application, serving_http
from tfpivot.deploy.server.service import Service
from tfpivot.deploy.server.watcher import VersionWatcher

STOP_GRACE_SECONDS = 10.0
LAST_REPLIES_SECONDS = 1.0  # to tell the clients that are still waiting after the grace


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
        batcher = Batcher()
        watcher = VersionWatcher(model, batcher.finished_with)
        service = Service(name, watcher, batcher)
        application = new_application()
        application.add_routes(rest_api.routes(service))
        seconds = STOP_GRACE_SECONDS + LAST_REPLIES_SECONDS
        http, grpc = AsyncExitStack(), AsyncExitStack()
        async with AsyncExitStack() as parts:
            await parts.enter_async_context(batcher.running())
            await parts.enter_async_context(watcher.watching())
            parts.push_async_callback(_close_ports, [http, grpc], batcher)
            self.rest_port = await http.enter_async_context(
                serving_http(application, host, self.rest_port, seconds)
            )
            self.port = await grpc.enter_async_context(
                serving_grpc(service, url_host, self.port, seconds)
            )
            self._parts = parts.pop_all()


async def _close_ports(ports: list[AsyncExitStack], batcher: Batcher) -> None:
    """All at once, so that they share one grace."""
    closing = [asyncio.create_task(port.aclose()) for port in ports]
    await asyncio.wait(closing, timeout=STOP_GRACE_SECONDS)
    batcher.give_up()
    await asyncio.gather(*closing)


def _wait_for(coroutine: Coroutine[Any, Any, None]) -> None:
    asyncio.run_coroutine_threadsafe(coroutine, _event_loop()).result()


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the process, as grpc.aio shares a single poller among all loops."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tfpivot-server", daemon=True).start()
    return loop
