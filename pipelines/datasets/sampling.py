"""Seeded samples. Each purpose has its own random stream, so one option never moves another."""

import heapq
import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tfpivot.errors import UserError

Item = TypeVar("Item")


def shuffled(items: Iterable[Item], seed: int, purpose: str) -> list[Item]:
    order = list(items)
    random.Random(f"{seed} {purpose}").shuffle(order)
    return order


def cut(items: Sequence[Item], sizes: Sequence[int], what: str) -> list[list[Item]]:
    """Consecutive disjoint slices, so that a smaller sample lies within a larger one."""
    if min(sizes) < 0 or sum(sizes) > len(items):
        wanted = " + ".join(f"{size:,}" for size in sizes)
        raise UserError(f"Cannot take {wanted} from {len(items):,} {what}.")
    return [list(items[sum(sizes[:at]) : sum(sizes[: at + 1])]) for at in range(len(sizes))]


def share_of(items: Sequence[Item], share: float) -> list[Item]:
    if not 0 <= share <= 1:
        raise UserError(f"The monolingual share must lie between 0 and 1, not {share}.")
    return list(items[: round(share * len(items))])


def streamed_sample(items: Iterable[Item], size: int, seed: int, purpose: str) -> list[Item]:
    """At most `size` items, holding no more than that in memory."""
    rng = random.Random(f"{seed} {purpose}")
    return heapq.nsmallest(size, items, key=lambda _: rng.random())
