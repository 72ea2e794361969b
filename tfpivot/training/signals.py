"""Putting off Ctrl-C and SIGTERM until the state is fit to be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class DeferredSignals:
    def __init__(self) -> None:
        self.received = 0

    @contextmanager
    def deferring(self) -> Iterator[None]:
        def note(number: int, frame: object) -> None:
            self.received = number

        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        previous = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def exit_status(self) -> int:
        """A worker that another's signal stops has received none."""
        return 128 + (self.received or signal.SIGTERM)
