"""Merging the requests of many clients into one call of the graph."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from tfpivot.deploy.model import Answer, Model
from tfpivot.deploy.refusals import Refusal, isolating_refusals
from tfpivot.text import limits

QUEUE_TEXTS = 4 * limits.MAX_BATCH_TEXTS
QUEUE_BYTES = 4 * limits.MAX_REQUEST_BYTES
# Merging stops here: a larger batch is hardly faster, and everyone in it waits longer.
BATCH_TEXTS = 256
BATCH_BYTES = 32_000
LONGEST_LINGER_SECONDS = 0.025


class QueueFull(Exception):
    pass


@dataclass(eq=False)
class _Job:
    model: Model
    signature: str
    texts: Sequence[bytes]
    size: int
    reply: asyncio.Future[list[Answer]]


class Batcher:
    """Runs one batch at a time, oldest request first. Not for use outside its event loop."""

    def __init__(self) -> None:
        self._waiting: dict[_Job, None] = {}  # an ordered set
        self._waiting_texts = 0
        self._waiting_bytes = 0
        self._batch: list[_Job] = []
        self._arrival = asyncio.Event()
        self._stopping = False

    async def translate(self, model: Model, signature: str, texts: Sequence[bytes]) -> list[Answer]:
        """Raises `QueueFull` at once, or `Refusal` if these very texts are at fault."""
        if not texts:
            return []
        size = sum(map(len, texts))
        if (
            self._waiting_texts + len(texts) > QUEUE_TEXTS
            or self._waiting_bytes + size > QUEUE_BYTES
        ):
            raise QueueFull
        job = _Job(model, signature, texts, size, asyncio.get_running_loop().create_future())
        self._waiting[job] = None
        self._waiting_texts += len(texts)
        self._waiting_bytes += size
        self._arrival.set()
        try:
            return await job.reply
        finally:
            self._leave_queue(job)  # a client that has given up costs no more work

    async def finished_with(self, model: Model) -> None:
        while any(job.model is model for job in [*self._batch, *self._waiting]):
            await asyncio.sleep(0.05)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        work = asyncio.create_task(self._work())
        try:
            yield
        finally:
            self._stopping = True
            self._arrival.set()
            await work

    async def _work(self) -> None:
        while self._waiting or not self._stopping:
            if not self._waiting:
                await self._next_arrival()
                continue
            started = time.monotonic()
            self._batch = self._take_batch()
            await self._answer(self._batch)
            clients = len(self._batch) + len(self._waiting)
            self._batch = []
            await self._linger(
                clients, min((time.monotonic() - started) / 4, LONGEST_LINGER_SECONDS)
            )

    async def _next_arrival(self) -> None:
        self._arrival.clear()
        await self._arrival.wait()

    async def _linger(self, clients: int, seconds: float) -> None:
        """Clients just answered tend to come straight back; without them, batches stay half full.

        A lone client is never held up, since its own return ends the wait.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._waiting) < clients and self._waiting_texts < BATCH_TEXTS:
                    await self._next_arrival()

    def _take_batch(self) -> list[_Job]:
        oldest, *others = self._waiting
        batch, texts, size = [oldest], len(oldest.texts), oldest.size
        for job in others:
            alike = job.model is oldest.model and job.signature == oldest.signature
            if alike and texts + len(job.texts) <= BATCH_TEXTS and size + job.size <= BATCH_BYTES:
                batch.append(job)
                texts += len(job.texts)
                size += job.size
        for job in batch:
            self._leave_queue(job)
        return batch

    def _leave_queue(self, job: _Job) -> None:
        if job in self._waiting:
            del self._waiting[job]
            self._waiting_texts -= len(job.texts)
            self._waiting_bytes -= job.size

    async def _answer(self, batch: list[_Job]) -> None:
        replies = await asyncio.to_thread(isolating_refusals, _translate_together, batch)
        for job, reply in zip(batch, replies, strict=True):
            if job.reply.cancelled():
                continue
            if isinstance(reply, Exception):
                job.reply.set_exception(reply)
            else:
                job.reply.set_result(reply)


def _translate_together(jobs: Sequence[_Job]) -> list[list[Answer] | Exception]:
    texts = [text for job in jobs for text in job.texts]
    try:
        results = iter(jobs[0].model.translate(jobs[0].signature, texts))
    except Refusal:
        raise
    except Exception as error:
        # An unforeseen failure, too, may be the doing of one request alone.
        if len(jobs) == 1:
            return [error]
        return [reply for job in jobs for reply in isolating_refusals(_translate_together, [job])]
    return [list(islice(results, len(job.texts))) for job in jobs]
