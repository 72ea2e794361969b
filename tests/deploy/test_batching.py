import asyncio
import threading

import pytest

from tfpivot.deploy.refusals import Refusal
from tfpivot.deploy.server.batching import BATCH_TEXTS, QUEUE_BYTES, QUEUE_TEXTS, Batcher, QueueFull


class HeldModel:
    """Holds its first call until released, so that a queue builds up behind it."""

    def __init__(self):
        self.calls = []
        self.entered, self.released = threading.Event(), threading.Event()

    def translate(self, signature, texts):
        self.entered.set()
        assert self.released.wait(60)
        self.calls.append((signature, texts))
        if b"refuse" in texts:
            raise Refusal("no")
        if b"crash" in texts:
            raise ValueError("unforeseen")
        return [(text.upper(), 0.0) for text in texts]


def behind_a_busy_model(requests, meanwhile=lambda tasks: None):
    """Each request's outcome, and the calls that the model then got."""
    model = HeldModel()

    async def scenario():
        batcher = Batcher()
        async with batcher.running():
            first = asyncio.create_task(batcher.translate(model, "s", [b"first"]))
            await asyncio.to_thread(model.entered.wait)
            tasks = [asyncio.create_task(batcher.translate(model, *each)) for each in requests]
            await asyncio.sleep(0)
            try:
                meanwhile(tasks)
                await asyncio.sleep(0)
            finally:
                model.released.set()
            await first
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


@pytest.mark.parametrize("filling", [[b"a"] * QUEUE_TEXTS, [b"a" * QUEUE_BYTES]], ids=["n", "size"])
def test_a_full_queue_refuses_without_waiting_for_the_model(filling):
    def check(tasks):
        assert isinstance(tasks[1].exception(), QueueFull)

    outcomes, _ = behind_a_busy_model([("s", filling), ("s", [b"b"])], check)
    assert len(outcomes[0]) == len(filling)


def test_a_request_given_up_is_not_translated():
    requests = [("s", [b"gone"]), ("s", [b"here"])]
    _, calls = behind_a_busy_model(requests, lambda tasks: tasks[0].cancel())
    assert calls == [("s", [b"here"])]
