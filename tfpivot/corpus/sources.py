"""Reading the entries of a config's `data` section, one role at a time."""

from tfpivot.config.data import CaptionSource, DataConfig, ParallelSource, TextSource
from tfpivot.corpus import readers
from tfpivot.corpus.inspection import EXAMPLES, SourceReport
from tfpivot.corpus.parts import Part, read_part, require_rows

SPLIT_ROLES = ("monolingual", "parallel")  # their rows may be too long only until split

_OF_ANY_LENGTH = ("test", "memory", "glossary")


def read_role(data: DataConfig, role: str) -> list[Part]:
    max_words = None if role in _OF_ANY_LENGTH else data.max_words
    return [read_source(role, source, max_words) for source in getattr(data, role)]


def read_source(
    role: str, source: TextSource | CaptionSource | ParallelSource, max_words: int | None
) -> Part:
    if isinstance(source, ParallelSource):
        report = SourceReport(role, source.files, source.languages)
        rows = readers.pair_rows(source, torn=role == "memory")
    else:
        report = SourceReport(role, (source.path,), (source.language,))
        if isinstance(source, CaptionSource):
            rows = readers.caption_rows(source)
        else:
            rows = readers.sentence_rows(source)
    part = read_part(report, rows, max_words)
    if role not in SPLIT_ROLES:
        finish(part)
    return part


def finish(part: Part) -> None:
    """Once the rows' sentences are known."""
    report = part.report
    part.drop_too_long()
    if report.role != "memory":
        require_rows(part)
    elif not part.rows:  # a file of corrections starts empty
        report.warnings.append(f"it has no {'-'.join(part.languages)} entry")
    report.examples = part.rows[:EXAMPLES]
