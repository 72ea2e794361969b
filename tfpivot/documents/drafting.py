"""Translating a document's segments, so that no translation can break the document."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from tfpivot.corpus.contents import Direction
from tfpivot.documents.collector import collector_paused
from tfpivot.documents.document import Code, Document, Piece, Role, Segment, joined, text_of
from tfpivot.documents.formats import read
from tfpivot.documents.languages import check_direction
from tfpivot.documents.placeholders import PLACEHOLDER
from tfpivot.documents.tagging import Stretch
from tfpivot.documents.wrapping import runs_on
from tfpivot.text.flags import MEMORY, REFUSED

MARKUP = "markup"  # the flag of a segment that was translated in pieces, between its codes
BROKEN = "the translation was empty, or would have broken the markup or placeholders"
TEXTS_PER_CALL = 1024


class Answer(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def flags(self) -> Sequence[str]: ...
    @property
    def refusal(self) -> str | None: ...


Translate = Callable[[list[str]], Sequence[Answer]]
Progress = Callable[[int, int], None]  # how many texts are done, of how many


class Counts(NamedTuple):
    drafted: int  # those from memory and those flagged are among these
    from_memory: int
    flagged: int
    refused: int

    def __str__(self) -> str:
        return (
            f"Segments drafted: {self.drafted:,} (from memory: {self.from_memory:,}; "
            f"flagged: {self.flagged:,}). Refused and left as they were: {self.refused:,}."
        )


class Remark(NamedTuple):
    source: str
    flags: tuple[str, ...]
    refusal: str | None


class Draft(NamedTuple):
    content: bytes
    counts: Counts
    remarks: list[Remark]  # the flagged and the refused segments, in the document's order


def draft(
    name: str,
    content: bytes,
    translate: Translate,
    direction: Direction,
    column: str | None = None,
    into: str | None = None,
    progress: Progress | None = None,
) -> Draft:
    """The draft of a file, whose format is told by the extension of `name`."""
    return draft_document(read(name, content, column, into), translate, direction, progress)


def draft_document(
    document: Document, translate: Translate, direction: Direction, progress: Progress | None = None
) -> Draft:
    check_direction(document, direction)
    answers = _Answers(translate, progress)
    broken = _fill(document.segments, _at_boundaries, answers)
    for segment in _fill(broken, _at_every_code, answers):
        segment.refusal = BROKEN
    for segment in broken:
        if segment.target:
            segment.flags = (*(flag for flag in segment.flags if flag != MEMORY), MARKUP)
    drafted = [segment for segment in document.segments if segment.target]
    counts = Counts(
        drafted=len(drafted),
        from_memory=sum(1 for segment in drafted if MEMORY in segment.flags),
        flagged=sum(1 for segment in drafted if segment.warnings),
        refused=sum(1 for segment in document.segments if segment.refusal),
    )
    remarks = [
        Remark(
            " ".join(text_of(segment.source).split()),
            segment.warnings or (REFUSED,),
            segment.refusal,
        )
        for segment in document.segments
        if segment.warnings or segment.refusal
    ]
    with collector_paused():
        return Draft(document.write(direction), counts, remarks)


class _Answers(dict[str, Answer]):
    """Each distinct text is translated once."""

    def __init__(self, translate: Translate, progress: Progress | None) -> None:
        self._translate = translate
        self._progress = progress

    def ask(self, texts: Iterable[str]) -> None:
        # Texts of like length pad less. The longest go first, so the time left is not understated.
        new = sorted((t for t in dict.fromkeys(texts) if t not in self), key=len, reverse=True)
        total = len(self) + len(new)
        if new and self._progress:
            self._progress(len(self), total)
        for start in range(0, len(new), TEXTS_PER_CALL):
            batch = new[start : start + TEXTS_PER_CALL]
            self.update(zip(batch, self._translate(batch), strict=True))
            if self._progress:
                self._progress(len(self), total)


def _fill(
    segments: Sequence[Segment],
    split: Callable[[Sequence[Piece]], list[list[Piece]]],
    answers: _Answers,
) -> list[Segment]:
    """Gives each segment its target or its refusal. Returns those whose translation is unusable."""
    with collector_paused():
        stretches = [[Stretch(part) for part in split(segment.source)] for segment in segments]
    answers.ask(stretch.text for own in stretches for stretch in own if stretch.text)
    return _put_back(segments, stretches, answers)


@collector_paused()
def _put_back(
    segments: Sequence[Segment], stretches: Sequence[Sequence[Stretch]], answers: _Answers
) -> list[Segment]:
    broken = []
    for segment, own in zip(segments, stretches, strict=True):
        found = [answers[stretch.text] for stretch in own if stretch.text]
        segment.refusal = next((answer.refusal for answer in found if answer.refusal), None)
        if segment.refusal or not found:
            continue
        parts = [s.restored(answers[s.text].text) if s.text else s.pieces for s in own]
        target = joined(piece for part in parts for piece in part or ())
        if None in parts or (segment.fits and not segment.fits(target)):
            broken.append(segment)
            continue
        flags = dict.fromkeys(flag for answer in found for flag in answer.flags)
        segment.target, segment.flags = target, tuple(flags)
    return broken


def _at_boundaries(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """A line break ends a stretch too, unless its sentence plainly runs on."""
    lines: list[list[Piece]] = [[]]
    breaks: list[Code] = []
    for piece in pieces:
        if isinstance(piece, Code) and piece.role in (Role.BREAK, Role.BOUNDARY):
            breaks.append(piece)
            lines.append([])
        else:
            lines[-1].append(piece)
    parts = [list(lines[0])]
    for above, code, line in zip(lines, breaks, lines[1:], strict=False):
        if code.role is Role.BREAK and runs_on(text_of(above), text_of(line)):
            parts[-1] += [code, *line]
        else:
            parts += [[code], list(line)]
    return parts


def _at_every_code(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The translator is left no code or placeholder to lose."""
    parts: list[list[Piece]] = []
    for is_prose, run in groupby(pieces, lambda p: isinstance(p, str) or p.role is Role.WRAP):
        if not is_prose:
            parts.append(list(run))
            continue
        parts.append([])
        for piece in run:
            first, *rest = PLACEHOLDER.split(piece) if isinstance(piece, str) else [piece]
            parts[-1].append(first)
            parts += [[text] for text in rest]
    return parts
