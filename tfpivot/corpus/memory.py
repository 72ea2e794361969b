"""The memory and the glossary: answers and terms that the user has approved."""

import logging
from collections.abc import Sequence
from typing import cast

from tfpivot.config.data import DataConfig
from tfpivot.corpus.contents import Bitexts, Direction, Pair
from tfpivot.corpus.parts import Part, Parts
from tfpivot.corpus.sources import read_role

log = logging.getLogger(__name__)

REPLACED = "replaced by the memory"


def read_memory_and_glossary(data: DataConfig) -> tuple[Bitexts, Bitexts]:
    """Each in the order of its files and rows, whole. No other file is read."""
    memory, glossary = read_role(data, "memory"), read_role(data, "glossary")
    for part in memory + glossary:
        part.report.log(log)
    return as_bitexts(memory), as_bitexts(glossary)


def as_bitexts(parts: list[Part]) -> Bitexts:
    bitexts = Bitexts()
    for part in parts:
        bitexts.add(cast(Direction, part.languages), cast(list[Pair], part.rows))
    return bitexts


def outrank(parts: Parts, directions: Sequence[Direction]) -> None:
    """Leaves in `parts` only the latest translation of each source that the memory has."""
    memory = as_bitexts(parts["memory"])
    for languages in memory.by_languages:
        wanted = [one for one in (languages, languages[::-1]) if one in directions] or [languages]
        for direction in wanted:
            _drop_replaced(parts["parallel"], direction, memory)
        # One way only: two sources that share a translation are both still right.
        answers = dict(memory.pairs(wanted[0]))
        for part in _between(parts["memory"], wanted[0]):
            side = part.languages.index(wanted[0][0])
            part.spare(
                "replaced by a later entry",
                [answers[row[side]] != row[1 - side] for row in part.rows],
            )


def _drop_replaced(parallel: list[Part], direction: Direction, memory: Bitexts) -> None:
    sources = {source for source, _ in memory.pairs(direction)}
    for part in _between(parallel, direction):
        side = part.languages.index(direction[0])
        part.drop(REPLACED, [row[side] in sources for row in part.rows])


def _between(parts: list[Part], direction: Direction) -> list[Part]:
    return [part for part in parts if set(part.languages) == set(direction)]
