"""What every reader yields. Line 0 stands for a format that has no useful line numbers."""

from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]  # a sentence, a pair, or a picture's name and a caption; not normalised


class Skipped(NamedTuple):
    line: int
    reason: str


class Doubt(NamedTuple):
    warning: str


Rows = Iterator[Row | Skipped | Doubt]
