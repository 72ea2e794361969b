"""Sharing the model among clients: small requests are merged, and large ones go in slices."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from tfpivot import runtime
from tfpivot.deploy.refusals import Refusal, isolating_refusals
from tfpivot.deploy.saved_model import SavedModel
from tfpivot.text import limits

QUEUE_TEXTS = 4 * limits.MAX_BATCH_TEXTS
QUEUE_BYTES = 4 * limits.MAX_REQUEST_BYTES
SMALL_REQUEST_BYTES = 1_000
LONG_TEXT_BYTES = 2_000
# One call of the graph. A larger one is hardly faster, and everyone else waits longer.
BATCH_TEXTS = 256
BATCH_BYTES = min(2_000 * runtime.cores(), limits.MAX_TEXT_BYTES)
LONGEST_LINGER_SECONDS = 0.025


class Lane(IntEnum):
    """Lanes run side by side, each with its own queue and its own pool of TensorFlow threads."""

    SMALL_REQUESTS = 0
    LARGE_REQUESTS = 1
    LONG_TEXTS = 2  # only the graph may split a text, so one of these can take many seconds


class QueueFull(Exception):
    pass


class Stopping(Exception):
    pass


class Call(NamedTuple):
    """What requests must have in common to share a batch."""

    model: SavedModel
    signature: str
    alternatives: int | None = None

    def answer(self, texts: Sequence[bytes], lane: Lane) -> list[Any]:
        if self.alternatives is None:
            return self.model.translate(self.signature, texts, lane)
        return self.model.alternatives(self.signature, texts, self.alternatives)

    def lane(self, texts: Sequence[bytes]) -> Lane:
        if self.alternatives is not None or max(map(len, texts)) > LONG_TEXT_BYTES:
            return Lane.LONG_TEXTS
        small = sum(map(len, texts)) <= SMALL_REQUEST_BYTES and len(texts) <= BATCH_TEXTS
        return Lane.SMALL_REQUESTS if small else Lane.LARGE_REQUESTS


@dataclass(eq=False)
class _Job:
    call: Call
    texts: Sequence[bytes]
    unstarted: deque[int]  # places in `texts`
    reply: asyncio.Future[list[Any]]
    answers: dict[int, Any] = field(default_factory=dict)


class _Slice(NamedTuple):
    job: _Job
    places: list[int]


class Batcher:
    """Not for use outside its event loop."""

    def __init__(self) -> None:
        self._queues = {lane: _Queue(lane) for lane in Lane}
        self._refusing = False

    async def answer(self, call: Call, texts: Sequence[bytes]) -> list[Any]:
        """Raises `QueueFull` at once, `Stopping`, or `Refusal` if these very texts are at fault."""
        if self._refusing:
            raise Stopping
        return await self._queues[call.lane(texts)].answer(call, texts) if texts else []

    async def finished_with(self, model: SavedModel) -> None:
        while any(job.call.model is model for queue in self._queues.values() for job in queue.jobs):
            await asyncio.sleep(0.05)

    def give_up(self) -> None:
        """Fails every request, under way or to come, with `Stopping`."""
        self._refusing = True
        for queue in self._queues.values():
            for job in queue.jobs:
                if not job.reply.done():
                    job.reply.set_exception(Stopping())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        workers = [asyncio.create_task(queue.work()) for queue in self._queues.values()]
        try:
            yield
        finally:
            self.give_up()
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)


class _Queue:
    """Runs one batch at a time. Requests take turns, a slice each."""

    def __init__(self, lane: Lane) -> None:
        self.jobs: dict[_Job, None] = {}  # an ordered set
        self._lane = lane
        self._texts = self._bytes = 0
        self._arrival = asyncio.Event()

    async def answer(self, call: Call, texts: Sequence[bytes]) -> list[Any]:
        size = sum(map(len, texts))
        if self._texts + len(texts) > QUEUE_TEXTS or self._bytes + size > QUEUE_BYTES:
            raise QueueFull
        # Texts of like length share a slice, which leaves the graph less to pad.
        order = deque(sorted(range(len(texts)), key=lambda place: len(texts[place])))
        job = _Job(call, texts, order, asyncio.get_running_loop().create_future())
        self.jobs[job] = None
        self._texts += len(texts)
        self._bytes += size
        self._arrival.set()
        try:
            return await job.reply
        finally:
            del self.jobs[job]  # a client that has given up costs no further slice
            self._texts -= len(texts)
            self._bytes -= size

    async def work(self) -> None:
        thread = ThreadPoolExecutor(1, f"tfpivot-{self._lane.name.lower()}")
        try:
            while True:
                await (self._run_batch(thread) if self._waiting() else self._next_arrival())
        finally:
            thread.shutdown(wait=False)

    async def _run_batch(self, thread: ThreadPoolExecutor) -> None:
        started = time.monotonic()
        batch = self._take_batch()
        replies = await asyncio.get_running_loop().run_in_executor(
            thread, isolating_refusals, self._answer_together, batch
        )
        clients = len(self._waiting())
        for piece, reply in zip(batch, replies, strict=True):
            self._deliver(piece, reply)
        await self._linger(clients, min((time.monotonic() - started) / 4, LONGEST_LINGER_SECONDS))

    def _waiting(self) -> list[_Job]:
        return [job for job in self.jobs if not job.reply.done()]

    async def _next_arrival(self) -> None:
        self._arrival.clear()
        await self._arrival.wait()

    async def _linger(self, clients: int, seconds: float) -> None:
        """Clients just answered tend to come straight back; without them, batches stay half full.

        A lone client is never held up, since its own return ends the wait.
        """
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(waiting := self._waiting()) < clients and len(waiting) < BATCH_TEXTS:
                    await self._next_arrival()

    def _take_batch(self) -> list[_Slice]:
        waiting = self._waiting()
        call = waiting[0].call
        most_bytes = BATCH_BYTES // (call.alternatives or 1)
        batch, texts, size = [], 0, 0
        for job in (job for job in waiting if job.call == call):
            places = []
            while job.unstarted and texts < BATCH_TEXTS:
                length = len(job.texts[job.unstarted[0]])
                if texts and size + length > most_bytes:
                    break
                places.append(job.unstarted.popleft())
                texts, size = texts + 1, size + length
            if places:
                batch.append(_Slice(job, places))
        return batch

    def _answer_together(self, batch: Sequence[_Slice]) -> list[list[Any] | Exception]:
        texts = [job.texts[place] for job, places in batch for place in places]
        try:
            answers = iter(batch[0].job.call.answer(texts, self._lane))
        except Refusal:
            raise
        except Exception as error:
            # An unforeseen failure, too, may be the doing of one request alone.
            if len(batch) == 1:
                return [error]
            return [isolating_refusals(self._answer_together, [piece])[0] for piece in batch]
        return [list(islice(answers, len(places))) for _, places in batch]

    def _deliver(self, piece: _Slice, reply: list[Any] | Exception) -> None:
        job = piece.job
        if job.reply.done():
            return
        if isinstance(reply, Exception):
            job.reply.set_exception(reply)
            return
        job.answers.update(zip(piece.places, reply, strict=True))
        if job.unstarted:
            self.jobs[job] = self.jobs.pop(job)  # to the back of the queue
        else:
            job.reply.set_result([job.answers[place] for place in range(len(job.texts))])
