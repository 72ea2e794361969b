"""Timing rivals in turn, so that a change in the machine's load falls on all of them."""

import time
from collections.abc import Callable, Sequence
from statistics import median

Row = list[str]

SETTLE_SECONDS = 0.2  # OpenMP's threads spin after their work, which would slow the next rival


def take_turns(rivals: Sequence[Callable[[], object]], repeats: int) -> list[list[float]]:
    """Each rival's seconds in each turn."""
    seconds: list[list[float]] = [[] for _ in rivals]
    for _ in range(repeats):
        for rival, own in zip(rivals, seconds, strict=True):
            time.sleep(SETTLE_SECONDS)
            began = time.perf_counter()
            rival()
            own.append(time.perf_counter() - began)
    return seconds


def rate_row(title: str, amounts: Sequence[int], ours: list[float], theirs: list[float]) -> Row:
    """Both median rates, and the median ratio with its range over the turns."""
    rates = [
        median(amount / spent for amount, spent in zip(amounts, seconds, strict=True))
        for seconds in (ours, theirs)
    ]
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    return [title, *(f"{rate:,.0f}" for rate in rates), spread]
