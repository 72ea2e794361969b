"""The time that a run has had. No TensorFlow."""

import threading
import time
from typing import Self

BEAT_SECONDS = 0.25
LONGEST_PAUSE = 1.0  # seconds between two beats of a process that is running


class Clock:
    """Seconds since it was made, without those that the process spent suspended.

    Nothing tells a process of SIGSTOP, a frozen container or a sleeping laptop, so a thread reads
    the clock at every beat and looks for gaps.
    """

    def __init__(self) -> None:
        self._seconds, self._wall, self._cpu = 0.0, time.monotonic(), time.process_time()
        self._lock, self._closed = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="clock", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def seconds(self) -> float:
        with self._lock:
            wall, cpu = time.monotonic(), time.process_time()
            gap = wall - self._wall
            if gap > LONGEST_PAUSE:
                # Native code that holds the GIL also leaves a gap, but it uses the processor.
                gap = min(gap, cpu - self._cpu + BEAT_SECONDS)
            self._seconds, self._wall, self._cpu = self._seconds + gap, wall, cpu
            return self._seconds

    def _beat(self) -> None:
        while not self._closed.wait(BEAT_SECONDS):
            self.seconds()
