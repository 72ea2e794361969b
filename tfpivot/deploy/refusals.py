"""How the graph says no, and how the text at fault is found among its neighbours."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from tfpivot.text import flags, limits

Item = TypeVar("Item")
Answer = TypeVar("Answer")

PREFIX = "tfpivot: "
# tf.debugging.Assert prints each piece of its data in square brackets.
_ASSERTION = re.compile(rf"\[{PREFIX}(.*)\]")


class Refusal(Exception):
    """The graph would not take an input. The message is its reason."""


def check_text(text: bytes) -> None:
    """Refuses what the graph is sure to, before any work is spent on the text's neighbours."""
    if len(text) > limits.MAX_TEXT_BYTES:
        raise Refusal(flags.REFUSALS[flags.TOO_LONG])
    try:
        text.decode()
    except UnicodeDecodeError:
        raise Refusal(flags.REFUSALS[flags.NOT_UTF8]) from None


def checked_text(text: str) -> bytes:
    encoded = text.encode(errors="surrogatepass")
    check_text(encoded)
    return encoded


def refusal_in(error_message: str) -> Refusal | None:
    reasons = _ASSERTION.findall(error_message)
    if not reasons:
        return None
    return Refusal(" ".join(reasons[-1].replace("] [", " ").replace("\\", "").split()))


def isolating_refusals(
    answer_all: Callable[[Sequence[Item]], list[Answer]], items: Sequence[Item]
) -> list[Answer | Refusal]:
    """One answer or refusal per item. A refused batch is halved until the culprits stand alone."""
    try:
        return list(answer_all(items))
    except Refusal as refusal:
        if len(items) == 1:
            return [refusal]
    middle = len(items) // 2
    return isolating_refusals(answer_all, items[:middle]) + isolating_refusals(
        answer_all, items[middle:]
    )
