"""Two files that translate each other: plain lines, and IWSLT's XML and train.tags files."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.lines import extension, read_lines
from tfpivot.corpus.rows import Row, Rows
from tfpivot.corpus.xml_files import elements, text_of
from tfpivot.errors import UserError

_TALK_METADATA = re.compile(
    r"\s*</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)[ >/]"
)
_TALK_ID = re.compile(r"\s*<talkid>(.*)</talkid>")
_TRANSCRIPT_TAG = re.compile(r"</?transcript>")


class Segment(NamedTuple):
    line: int
    text: str
    place: str = ""  # where a file says that it belongs; the same in both files


def line_rows(source: ParallelSource) -> Rows:
    return _aligned_rows(source, _plain_segments, "lines")


def iwslt_rows(source: ParallelSource) -> Rows:
    return _aligned_rows(source, _iwslt_segments, "segments")


def _aligned_rows(
    source: ParallelSource, read: Callable[[Path, str | None], Iterator[Segment]], unit: str
) -> Rows:
    paths = source.files
    counts = [0, 0]
    unmatched = False
    for first, second in zip_longest(*(read(path, source.encoding) for path in paths)):
        counts[0] += first is not None
        counts[1] += second is not None
        if first is None or second is None:
            unmatched |= bool((first or second).text.strip())  # blank last lines shift nothing
        elif first.place != second.place:
            raise UserError(
                f"{paths[0]}, line {first.line} is {first.place}, but {paths[1]}, line "
                f"{second.line} is {second.place}. Use two files of the same release."
            )
        else:
            yield Row(first.line, (first.text, second.text))
    if unmatched:
        raise UserError(
            f"{paths[0]} has {counts[0]} {unit}, but {paths[1]} has {counts[1]}. Aligned files "
            "need the same number: find the one that is missing or split."
        )


def _plain_segments(path: Path, encoding: str | None) -> Iterator[Segment]:
    return (Segment(number, line) for number, line in read_lines(path, encoding))


def _iwslt_segments(path: Path, encoding: str | None) -> Iterator[Segment]:
    if extension(path) in (".xml", ".sgm"):
        for segment in elements(path, encoding, "seg"):
            talk = next((doc.get("docid") for doc in segment.iterancestors("doc")), "")
            place = f"segment {segment.get('id')} of talk {talk}"
            yield Segment(segment.sourceline, text_of(path, segment), place)
        return
    place = "outside any talk"
    for number, line in read_lines(path, encoding):
        if talk_id := _TALK_ID.match(line):
            place = f"in talk {talk_id[1].strip()}"
        elif not _TALK_METADATA.match(line):
            text = _TRANSCRIPT_TAG.sub("", line)
            if text.strip() or text == line:
                yield Segment(number, text, place)
