"""A `Translator` for a handler: it runs in a thread, and queues for the model like any client."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tfpivot.deploy.client import REQUEST_BYTES, REQUEST_TEXTS
from tfpivot.deploy.model import Answer
from tfpivot.deploy.server.batching import Call, QueueFull
from tfpivot.deploy.server.service import Service, invalid
from tfpivot.deploy.translator import Translator
from tfpivot.errors import UserError

Result = TypeVar("Result")

THREADS = 64
FULL_QUEUE_PAUSE_SECONDS = 0.2


class Translators:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._threads = ThreadPoolExecutor(THREADS, "tfpivot-handler")

    async def run(self, work: Callable[[Translator], Result]) -> Result:
        """If the handler is cancelled, so is `work`, at the translation that it waits for."""
        model = _QueuedModel(self._service)
        directions = self._service.versions.manifest.directions
        translator = Translator(model, directions, REQUEST_TEXTS, REQUEST_BYTES)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, translator)
        except UserError as error:
            raise invalid(str(error)) from None
        finally:
            translator.close()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class _QueuedModel:
    """Made and closed on the event loop; asked from another thread."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._loop = asyncio.get_running_loop()
        self._asking: asyncio.Task[Any] | None = None
        self._closed = False

    def translate(self, signature: str, texts: Sequence[bytes]) -> list[Answer]:
        return self._wait_for(signature, texts, None)

    def alternatives(
        self, signature: str, texts: Sequence[bytes], count: int
    ) -> list[list[Answer]]:
        return self._wait_for(signature, texts, count)

    def close(self) -> None:
        self._closed = True
        if self._asking:
            self._asking.cancel()

    def _wait_for(self, signature: str, texts: Sequence[bytes], count: int | None) -> list[Any]:
        asking = self._ask(signature, texts, count)
        return asyncio.run_coroutine_threadsafe(asking, self._loop).result()

    async def _ask(self, signature: str, texts: Sequence[bytes], count: int | None) -> list[Any]:
        self._asking = asyncio.current_task()
        while not self._closed:
            call = Call(self._service.versions.model, signature, count)
            try:
                return await self._service.answer(call, texts)
            except QueueFull:
                # Told that the server is busy, Weblate would stay away for half an hour.
                await asyncio.sleep(FULL_QUEUE_PAUSE_SECONDS)
        raise asyncio.CancelledError
