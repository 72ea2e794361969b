"""An account of what was read: counts, drops and their reasons, and warnings."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfpivot.corpus.token_limit import LongRows, TokenCounter
from tfpivot.text.limits import MAX_SENTENCE_TOKENS

IN_TEST = "also in the test set"
IN_DEV = "also in the dev set"
IN_TRAINING = "also in the training pairs"
IN_MEMORY = "also in the memory"
IN_GLOSSARY = "also in the glossary"
SEEN_EARLIER = "seen by the earlier run"
OVER_TOKENS = f"over {MAX_SENTENCE_TOKENS} tokens"
MAYBE_OVER_TOKENS = f"perhaps {OVER_TOKENS}, which training counts"
EXAMPLES = 3

_UNSCORED = {"memory": IN_MEMORY, "glossary": IN_GLOSSARY, "earlier_run": SEEN_EARLIER}


@dataclass
class SourceReport:
    role: str  # its key under `data`
    files: tuple[Path, ...]
    languages: tuple[str, ...]
    kept: int = 0
    held_out: int = 0  # of those kept
    dropped: Counter[str] = field(default_factory=Counter)
    first_dropped_line: dict[str, int] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)  # about rows that were kept
    first_noted_line: dict[str, int] = field(default_factory=dict)
    split: int = 0  # rows of several sentences that are trained on one by one
    long_rows: LongRows = field(default_factory=LongRows, repr=False)
    missing_pictures: list[str] = field(default_factory=list)  # the first few
    warnings: list[str] = field(default_factory=list)  # likely mistakes
    examples: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " + ".join(map(str, self.files))

    def drop(self, reason: str, line: int) -> None:
        self.dropped[reason] += 1
        if line:
            self.first_dropped_line.setdefault(reason, line)

    def note(self, note: str, line: int) -> None:
        self.notes[note] += 1
        if line:
            self.first_noted_line.setdefault(note, line)

    def count_tokens(self, count: TokenCounter, estimate: bool) -> None:
        for reason in (OVER_TOKENS, MAYBE_OVER_TOKENS):
            self.kept += self.dropped.pop(reason, 0)
            self.notes.pop(f"with a sentence {reason}", 0)
        reason = MAYBE_OVER_TOKENS if estimate else OVER_TOKENS
        whole, partly = self.long_rows.over_limit(self.languages, count)
        self.kept -= whole
        self.dropped += Counter({reason: whole})
        self.notes += Counter({f"with a sentence {reason}": partly})

    def drops(self) -> list[str]:
        return _counted(self.dropped, self.first_dropped_line)

    def counts(self) -> str:
        parts = [f"{self.kept:,} kept"]
        if self.held_out:
            parts.append(f"{self.held_out:,} of them held out for validation")
        if self.split:
            parts.append(f"{self.split:,} split into sentences")
        parts += _counted(self.notes, self.first_noted_line)
        dropped = f"; dropped {', '.join(self.drops())}" if self.dropped else ""
        return ", ".join(parts) + dropped

    def log(self, logger: logging.Logger) -> None:
        for warning in self.warnings:
            logger.warning("warning: %s: %s", self.name, warning)
        if self.dropped:
            logger.warning("%s: %s", self.name, self.counts())

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.files[0]),
            "paths": [str(path) for path in self.files],
            "role": self.role,
            "languages": list(self.languages),
            "kept": self.kept,
            "held_out": self.held_out,
            "dropped": dict(self.dropped),
            "first_dropped_line": self.first_dropped_line,
            "notes": dict(self.notes),
            "first_noted_line": self.first_noted_line,
            "split": self.split,
            "missing_pictures": self.missing_pictures,
            "examples": [list(example) for example in self.examples],
        }


@dataclass
class Inspection:
    sources: list[SourceReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count_tokens(self, count: TokenCounter, estimate: bool = False) -> None:
        """Takes the rows with too many tokens from `kept`, in place of any estimate."""
        for source in self.sources:
            source.count_tokens(count, estimate)

    @property
    def warnings(self) -> list[str]:
        return [f"{source.name}: {text}" for source in self.sources for text in source.warnings]

    def as_json(self) -> dict[str, Any]:
        return {
            "sources": [source.as_json() for source in self.sources],
            "leaks": {
                name: sum(source.dropped[reason] for source in self.sources)
                for name, reason in (("dev", IN_DEV), ("test", IN_TEST))
            },
            "unscored": {
                name: sum(source.dropped[reason] for source in self.sources)
                for name, reason in _UNSCORED.items()
            },
            "warnings": self.warnings,
            "notes": self.notes,
        }

    def summary_lines(self) -> list[str]:
        return [
            f"{source.role} ({', '.join(source.languages)}) "
            f"{' + '.join(path.name for path in source.files)}: {source.counts()}"
            for source in self.sources
        ] + self._remarks()

    def detailed_lines(self) -> list[str]:
        lines = []
        for source in self.sources:
            lines.append(f"{source.role} ({', '.join(source.languages)}): {source.name}")
            lines.append(f"  {source.counts()}")
            if source.missing_pictures:
                lines.append(f"  missing pictures include {', '.join(source.missing_pictures)}")
            lines += [
                f"    {'  |  '.join(map(_shortened, example))}" for example in source.examples
            ]
        return lines + self._remarks()

    def _remarks(self) -> list[str]:
        notes = [f"note: {note}" for note in self.notes]
        return notes + [f"warning: {warning}" for warning in self.warnings]


def _counted(counts: Counter[str], lines: dict[str, int]) -> list[str]:
    return [
        f"{count:,} {what}" + (f" (first at line {lines[what]})" if what in lines else "")
        for what, count in counts.items()
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= 100 else f"{text[:99]}…"
