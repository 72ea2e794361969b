"""SRT and WebVTT files: the text of one, or two paired by their times."""

import html
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pysubs2

from tfpivot.config.data import ParallelSource, TextSource
from tfpivot.corpus.lines import extension, read_lines
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.errors import UserError

TOLERANCE_MS = 400
LONGEST_PAUSE_MS = 2000  # within a sentence
MOST_CUES = 4  # that are joined into one text

_UNMATCHED = "without a cue at the same time"


class Cue(NamedTuple):
    start: int
    end: int
    texts: tuple[str, ...]  # one a language


def subtitle_text_rows(source: TextSource) -> Rows:
    return _sentences(_cues(source.path, source.encoding))


def subtitle_rows(source: ParallelSource) -> Rows:
    first, second = (_cues(path, source.encoding) for path in source.files)
    paired = list(_paired(deque(first), deque(second)))
    matched = [cue for cue in paired if cue]
    if len(paired) - len(matched) > 2 * len(matched):  # what agrees does so by chance
        raise UserError(
            f"{' and '.join(map(str, source.files))}: most cues are shown at different times. Use "
            "subtitles of the same cut, or synchronise one file with the other."
        )
    yield from (Skipped(0, _UNMATCHED) for cue in paired if not cue)
    yield from _sentences(matched)


def _cues(path: Path, encoding: str | None) -> list[Cue]:
    text = "\n".join(line for _, line in read_lines(path, encoding))
    kind = "vtt" if extension(path) == ".vtt" or text.startswith("WEBVTT") else "srt"
    if not (events := sorted(pysubs2.SSAFile.from_string(text, kind))):
        raise UserError(f"{path}: no cue with its times was found. Name an SRT or WebVTT file.")
    return [
        # A blank line ends a cue; the library runs on into WebVTT's notes and cue names.
        Cue(event.start, event.end, (html.unescape(event.plaintext.partition("\n\n")[0]),))
        for event in events
    ]


def _paired(first: deque[Cue], second: deque[Cue]) -> Iterator[Cue | None]:
    """Runs of cues that start and end together, and None for each cue that is left over."""
    while first and second:
        if counts := _common_run(first, second):
            runs = [
                [cues.popleft() for _ in range(count)]
                for cues, count in zip((first, second), counts, strict=True)
            ]
            texts = tuple(" ".join(cue.texts[0] for cue in run) for run in runs)
            yield Cue(runs[0][0].start, runs[0][-1].end, texts)
        else:
            min(first, second, key=lambda cues: cues[0].start).popleft()
            yield None
    yield from [None] * (len(first) + len(second))


def _common_run(first: deque[Cue], second: deque[Cue]) -> tuple[int, int] | None:
    if abs(first[0].start - second[0].start) > TOLERANCE_MS:
        return None
    i = j = 0
    while i < min(len(first), MOST_CUES) and j < min(len(second), MOST_CUES):
        lead = first[i].end - second[j].end
        if abs(lead) <= TOLERANCE_MS:
            return i + 1, j + 1
        i, j = (i + 1, j) if lead < 0 else (i, j + 1)
    return None


def _sentences(cues: list[Cue]) -> Rows:
    """Languages order their words differently, so the cues of one sentence are joined."""
    runs: list[list[Cue]] = []
    for cue in cues:
        if runs and len(runs[-1]) < MOST_CUES and _runs_on(runs[-1][-1], cue):
            runs[-1].append(cue)
        else:
            runs.append([cue])
    for run in runs:
        yield Row(0, tuple(map(" ".join, zip(*(cue.texts for cue in run), strict=True))))


def _runs_on(before: Cue, cue: Cue) -> bool:
    return cue.start - before.end <= LONGEST_PAUSE_MS and any(
        earlier.endswith(",") or (earlier[-1:].isalnum() and text[:1].islower())
        for earlier, text in zip(before.texts, cue.texts, strict=True)
    )
