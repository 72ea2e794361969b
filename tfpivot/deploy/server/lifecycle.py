"""Starting and stopping the server's parts, which all run on one event loop."""

import asyncio
import functools
import threading
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

from tfpivot.deploy.server import rest_api
from tfpivot.deploy.server.batching import Batcher
from tfpivot.deploy.server.grpc_api import serving_grpc
from tfpivot.deploy.server.http import new_application, serving_http
from tfpivot.deploy.server.libretranslate import LibreTranslate
from tfpivot.deploy.server.page_api import Page
from tfpivot.deploy.server.service import Service
from tfpivot.deploy.server.sites import keep_other_sites_out, own_names
from tfpivot.deploy.server.translators import Translators
from tfpivot.deploy.server.watcher import VersionWatcher

STOP_GRACE_SECONDS = 10.0
LAST_REPLIES_SECONDS = 1.0  # to tell the clients that are still waiting after the grace


class Options(NamedTuple):
    host: str
    port: int
    rest_port: int
    name: str
    corrections: Path | None
    allow_hosts: Sequence[str]


class Server:
    def __init__(self, model: Path, options: Options) -> None:
        self._parts = AsyncExitStack()
        self.port, self.rest_port = options.port, options.rest_port
        url_host = f"[{options.host}]" if ":" in options.host else options.host
        names = own_names(options.host, options.allow_hosts)
        _wait_for(self._start(model, options, url_host, names))
        self.page_url = f"http://{url_host}:{self.rest_port}/"
        self.url = f"grpc://{url_host}:{self.port}/{options.name}"
        self.rest_url = f"{self.page_url}v1/models/{options.name}"

    def stop(self) -> None:
        """Takes no new request, gives those under way time to finish, and unloads the model."""
        _wait_for(self._parts.aclose())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    async def _start(self, model: Path, options: Options, url_host: str, names: set[str]) -> None:
        batcher = Batcher()
        watcher = VersionWatcher(model, batcher.finished_with)
        service = Service(options.name, watcher, batcher)
        application = new_application()
        translators = Translators(service)
        keep_other_sites_out(application, names)
        application.add_routes(rest_api.routes(service))
        application.add_routes(LibreTranslate(service, translators, options.corrections).routes())
        application.add_routes(Page(service, translators, options.corrections is not None).routes())
        seconds = STOP_GRACE_SECONDS + LAST_REPLIES_SECONDS
        http, grpc = AsyncExitStack(), AsyncExitStack()
        async with AsyncExitStack() as parts:
            parts.callback(translators.close)
            await parts.enter_async_context(batcher.running())
            await parts.enter_async_context(watcher.watching())
            parts.push_async_callback(_close_ports, [http, grpc], batcher)
            self.rest_port = await http.enter_async_context(
                serving_http(application, options.host, self.rest_port, seconds)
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
