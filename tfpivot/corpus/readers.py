"""Which reader a source gets."""

from itertools import zip_longest

from tfpivot.corpus.lines import read_lines
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.corpus.sources import CaptionSource, ParallelSource, TextSource
from tfpivot.errors import UserError


def sentence_rows(source: TextSource) -> Rows:
    return (Row(number, (line,)) for number, line in read_lines(source.path, source.encoding))


def caption_rows(source: CaptionSource) -> Rows:
    for number, line in read_lines(source.path, source.encoding):
        name, _, caption = line.partition("\t")
        yield Row(number, (name, caption))


def pair_rows(source: ParallelSource) -> Rows:
    files = [read_lines(path, source.encoding) for path in source.files]
    if len(files) == 1:
        for number, line in files[0]:
            cells = tuple(line.split("\t"))
            yield Row(number, cells) if len(cells) == 2 else Skipped(number, "not two columns")
        return
    for first, second in zip_longest(*files):
        if not first or not second:
            raise UserError(f"{source.files} differ in length")
        yield Row(first[0], (first[1], second[1]))
