import asyncio
import threading

import pytest

from tfpivot.deploy.refusals import Refusal
from tfpivot.deploy.server import batching
from tfpivot.deploy.server.batching import (
    BATCH_TEXTS,
    QUEUE_BYTES,
    QUEUE_TEXTS,
    Batcher,
    Call,
    QueueFull,
)

LARGE = [b"%0100d" % number for number in range(1000)]
LONG = [b"a" * (batching.LONG_TEXT_BYTES + 1)]


class HeldModel:
    """Holds its first call until released, so that a queue builds up behind it."""

    def __init__(self):
        self.calls = []
        self.entered, self.released = threading.Event(), threading.Event()

    def translate(self, signature, texts, thread_pool):
        if not self.entered.is_set():
            self.entered.set()
            assert self.released.wait(60)
        self.calls.append((signature, texts))
        if b"refuse" in texts:
            raise Refusal("no")
        if b"crash" in texts:
            raise ValueError("unforeseen")
        return [(text.upper(), 0.0) for text in texts]


def behind_a_busy_model(requests, meanwhile=lambda tasks: None, first=(b"first",)):
    """Each request's outcome, and the calls that the model then got."""
    model = HeldModel()

    async def scenario():
        batcher = Batcher()
        async with batcher.running():
            busy = asyncio.create_task(batcher.answer(Call(model, "s"), first))
            await asyncio.to_thread(model.entered.wait)
            tasks = [
                asyncio.create_task(batcher.answer(Call(model, s), texts)) for s, texts in requests
            ]
            await asyncio.sleep(0)
            try:
                meanwhile(tasks)
                await asyncio.sleep(0)
            finally:
                model.released.set()
            await busy
            return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(scenario()), model.calls[1:]


def test_waiting_requests_of_one_direction_share_a_call():
    outcomes, calls = behind_a_busy_model([("s", [b"a", b"b"]), ("t", [b"c"]), ("s", [b"d"])])
    assert calls == [("s", [b"a", b"b", b"d"]), ("t", [b"c"])]
    assert outcomes == [[(b"A", 0), (b"B", 0)], [(b"C", 0)], [(b"D", 0)]]


def test_a_merged_batch_is_bounded():
    _, calls = behind_a_busy_model([("s", [b"a"])] * (BATCH_TEXTS + 1))
    assert [len(texts) for _, texts in calls] == [BATCH_TEXTS, 1]


@pytest.mark.parametrize(("bad", "error"), [(b"refuse", Refusal), (b"crash", ValueError)])
def test_a_bad_request_fails_alone(bad, error):
    (before, failed, after), _ = behind_a_busy_model([("s", [text]) for text in (b"a", bad, b"b")])
    assert (before, type(failed), after) == ([(b"A", 0)], error, [(b"B", 0)])


@pytest.mark.parametrize(
    ("text", "count"), [(b"a", QUEUE_TEXTS), (b"a" * 1000, QUEUE_BYTES // 1000)], ids=["n", "size"]
)
def test_a_full_queue_refuses_at_once_but_still_takes_small_requests(text, count):
    def check(tasks):
        assert isinstance(tasks[0].exception(), QueueFull)

    outcomes, _ = behind_a_busy_model([("s", LARGE), ("s", [b"b"])], check, [text] * count)
    assert outcomes[1] == [(b"B", 0)]


def test_large_requests_take_turns_and_are_answered_in_order():
    shuffled = [b"x" * (number * 7 % 90) for number in range(300)]
    (outcome,), calls = behind_a_busy_model([("t", shuffled)], first=LARGE)
    assert outcome == [(text.upper(), 0) for text in shuffled]
    assert [signature for signature, _ in calls[:2]] == ["t", "s"]
    assert max(sum(map(len, texts)) for _, texts in calls) <= batching.BATCH_BYTES


@pytest.mark.parametrize(("held", "other"), [(LARGE, [b"a"]), (LONG, [b"a"]), (LONG, LARGE)])
def test_a_cheaper_request_does_not_wait_even_for_the_slice_under_way(held, other):
    model = HeldModel()

    async def scenario():
        batcher = Batcher()
        async with batcher.running():
            busy = asyncio.create_task(batcher.answer(Call(model, "s"), held))
            await asyncio.to_thread(model.entered.wait)
            assert len(await batcher.answer(Call(model, "s"), other)) == len(other)
            assert not busy.done()
            model.released.set()
            await busy

    asyncio.run(scenario())


def test_a_request_given_up_midway_gets_no_further_slice():
    model = HeldModel()

    async def scenario():
        batcher = Batcher()
        async with batcher.running():
            gone = asyncio.create_task(batcher.answer(Call(model, "gone"), LARGE))
            await asyncio.to_thread(model.entered.wait)
            gone.cancel()
            model.released.set()
            await batcher.answer(Call(model, "here"), LARGE)

    asyncio.run(scenario())
    assert [signature for signature, _ in model.calls].count("gone") == 1


def test_a_request_given_up_is_not_translated():
    requests = [("s", [b"gone"]), ("s", [b"here"])]
    _, calls = behind_a_busy_model(requests, lambda tasks: tasks[0].cancel())
    assert calls == [("s", [b"here"])]
