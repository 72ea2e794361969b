"""One source's rows, cleaned and counted."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from tfpivot.corpus.inspection import SourceReport
from tfpivot.corpus.rows import Doubt, Rows, Skipped
from tfpivot.errors import UserError
from tfpivot.text.cleaning import normalise

CHARACTERS_PER_WORD = 10  # bounds the sentences of scripts without spaces

# What a spreadsheet shows for a failed formula, in any locale: #N/A, #WERT!, #¿NOMBRE?, Err:502.
_ERROR_CELL = re.compile(r"#(\w/\w|NV|GETTING_DATA|[¡¿]?[A-ZÀ-ÞА-Я/0]+[!?])|Err: ?\d{3}")

Cells = tuple[str, ...]
Mask = Sequence[bool] | np.ndarray  # one value a row


@dataclass
class Part:
    """A row ends in one sentence per language. A caption's row starts with its picture's name."""

    report: SourceReport
    rows: list[Cells] = field(default_factory=list)
    lines: Sequence[int] = ()
    max_words: int | None = None
    pieces: dict[Cells, list[Cells]] = field(default_factory=dict)  # of rows of several sentences

    @property
    def languages(self) -> tuple[str, ...]:
        return self.report.languages

    def sentences(self, row: Cells) -> Cells:
        return row[-len(self.languages) :]

    def pieces_of(self, row: Cells) -> list[Cells]:
        return self.pieces.get(row) or [row]

    def is_too_long(self, row: Cells) -> bool:
        if most := self.max_words:
            for text in self.sentences(row):
                if text.count(" ") >= most or len(text) > CHARACTERS_PER_WORD * most:
                    return True
        return False

    def drop_too_long(self) -> None:
        if self.max_words:
            self.drop("too long", [self._has_no_use(row) for row in self.rows])

    def _has_no_use(self, row: Cells) -> bool:
        """Plain text can lose a sentence and keep the rest of its line."""
        if not self.is_too_long(row):
            return False
        too_long = map(self.is_too_long, self.pieces_of(row))
        return all(too_long) if len(row) == 1 else any(too_long)

    def split_rows(self) -> None:
        """From here on, each sentence is a row and is counted as one."""
        if split := sum(row in self.pieces for row in self.rows):
            lines = zip(self.lines, self.rows, strict=True)
            self.lines = array("q", (line for line, row in lines for _ in self.pieces_of(row)))
            self.report.kept += len(self.lines) - len(self.rows)
            self.report.split += split
            self.rows = [piece for row in self.rows for piece in self.pieces_of(row)]
        self.pieces = {}

    def sample(self, rows: int) -> dict[str, str]:
        """The text of about so many rows, evenly spread, by language."""
        chosen = self.rows[:: max(1, len(self.rows) // rows)]
        return {
            language: " ".join(row[column][:300] for row in chosen)
            for column, language in enumerate(self.languages, -len(self.languages))
        }

    def drop(self, reason: str, unwanted: Mask) -> None:
        for line in self._remove(unwanted):
            self.report.drop(reason, line)
            self.report.kept -= 1

    def hold_out(self, chosen: Mask) -> None:
        self.report.held_out += len(self._remove(chosen))

    def spare(self, reason: str, chosen: Mask) -> None:
        """Takes rows from training that an export still gets."""
        if count := len(self._remove(chosen)):
            self.report.notes[f"not trained on ({reason})"] += count

    def _remove(self, chosen: Mask) -> list[int]:
        removed = list(compress(self.lines, chosen))
        if removed:
            stays = np.logical_not(chosen)
            self.rows = list(compress(self.rows, stays))
            self.lines = array("q", compress(self.lines, stays))
        return removed


Parts = dict[str, list[Part]]  # by role


def read_part(report: SourceReport, rows: Rows, max_words: int | None) -> Part:
    lines = array("q")
    part = Part(report, lines=lines, max_words=max_words)
    width = len(part.languages)
    for row in rows:
        if isinstance(row, Skipped):
            report.drop(row.reason, row.line)
            continue
        if isinstance(row, Doubt):
            report.warnings.append(row.warning)
            continue
        cells = tuple(map(normalise, row.cells))
        filled = 0
        for text in cells[-width:]:
            if text and not (text[0] in "#E" and _ERROR_CELL.fullmatch(text)):
                filled += 1
        if filled < width:
            report.drop("untranslated" if filled else "empty", row.line)
        else:
            part.rows.append(cells)
            lines.append(row.line)
    report.kept = len(part.rows)
    return part


def require_rows(part: Part) -> None:
    report = part.report
    if report.dropped.total() - report.dropped["empty"] > report.kept:
        report.warnings.append("most of its rows were dropped")
    if not part.rows:
        found = f"dropped {', '.join(part.report.drops())}" if part.report.dropped else "empty"
        raise UserError(
            f"{part.report.name}: no usable text ({found}). Correct the file, or name another."
        )
