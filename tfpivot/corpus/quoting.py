"""Whether the quotes in a tab-separated file are a spreadsheet's, or part of the text."""

import re
from collections import Counter
from itertools import chain, islice
from typing import NamedTuple

from tfpivot.corpus.lines import Lines

MOST_LINES_IN_A_CELL = 100
ENOUGH_STRAY_QUOTES = 100

_CELL = re.compile(r'(?:^|\t)(?:"((?:[^"]|"")*+)"(?=\t|\Z)|([^\t]*))')
_SEPARATORS = ",;"  # a spreadsheet quotes the cells that hold its locale's


class Quoting(NamedTuple):
    by_spreadsheet: bool
    contrary_line: int = 0  # has a quote that no spreadsheet writes


def quoting_of(lines: Lines) -> Quoting:
    """A spreadsheet quotes every cell that needs it, and has a reason for each that it quotes."""
    start = list(islice(lines, 200))
    tabs = Counter(line.count("\t") for _, line in start if line)
    usual_tabs = max(tabs, key=tabs.__getitem__, default=0)
    escaped = stray = contrary_line = 0
    reasons: set[frozenset[str]] = set()  # the separators in each quoted cell
    unquoted: set[str] = set()  # the separators in other cells, and "" if one holds any text
    for number, record in _records(chain(start, lines)):
        if '"' not in record:
            if len(unquoted) <= len(_SEPARATORS) and number > 1:
                unquoted |= _marks(record)
            continue
        whole_rows = {line.count("\t") for line in record.split("\n")} == {usual_tabs}
        for inner, bare in _CELL.findall(record):
            if '"' in bare or ("\n" in inner and whole_rows):
                stray, contrary_line = stray + 1, contrary_line or number
            elif '""' in inner or "\n" in inner or "\t" in inner:
                escaped += 1
            elif inner:
                reasons.add(frozenset(_marks(inner) | {""}))
            else:
                unquoted |= _marks(bare)
        if stray > escaped + ENOUGH_STRAY_QUOTES:
            break
    if stray or escaped:
        return Quoting(escaped > stray, contrary_line)
    return Quoting(bool(reasons) and all(marks - unquoted for marks in reasons))


def _records(lines: Lines) -> Lines:
    """Lines, joined while a quote is open."""
    for number, record in lines:
        if record.count('"') % 2:
            for _, line in islice(lines, MOST_LINES_IN_A_CELL):
                record += f"\n{line}"
                if line.count('"') % 2:
                    break
        yield number, record.rstrip(" ")


def _marks(text: str) -> set[str]:
    marks = {mark for mark in _SEPARATORS if mark in text}
    return marks | {""} if any(map(str.isalpha, text)) else marks
