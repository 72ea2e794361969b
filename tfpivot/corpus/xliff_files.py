"""XLIFF 1.2 and 2.0 by segment, with the statuses of Trados, memoQ and Phrase."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.languages import is_reversed, wrong_languages
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.corpus.xml_files import Element, elements, text_of

_MEMOQ_STATUS = "{MQXliff}status"
_PHRASE_CONFIRMED = "{http://www.memsource.com/mxlf/2.0}confirmed"
_UNFINISHED = {
    "NotStarted": "untranslated",
    "Unspecified": "untranslated",
    **dict.fromkeys(("Draft", "PartiallyEdited", "PreTranslated"), "draft"),
    **dict.fromkeys(("MachineTranslated", "AssembledFromFragments"), "draft"),
    **dict.fromkeys(("Rejected", "RejectedTranslation", "RejectedSignOff"), "rejected"),
}


class Segment(NamedTuple):
    holder: Element  # the unit, or XLIFF 2's segment
    source: Element | None
    target: Element | None
    status: str | None = None  # as Trados names it


def xliff_rows(path: Path, source: ParallelSource) -> Rows:
    declared: dict[tuple[str, str], bool | None] = {}
    for unit in elements(path, source.encoding, "trans-unit", "unit"):
        codes = (
            _inherited(unit, "source-language") or _inherited(unit, "srcLang"),
            _inherited(unit, "target-language") or _inherited(unit, "trgLang"),
        )
        if codes not in declared:
            declared[codes] = is_reversed(source.languages, *codes)
        for segment in _segments(unit):
            line = segment.holder.sourceline
            if declared[codes] is None:
                yield Skipped(line, "in another language")
            elif reason := _unfinished(segment):
                yield Skipped(line, reason)
            else:
                texts = text_of(path, segment.source), text_of(path, segment.target)
                yield Row(line, texts[::-1] if declared[codes] else texts)
    if all(order is None for order in declared.values()):
        raise wrong_languages(
            path, source.languages, [code for codes in declared for code in codes]
        )


def _segments(unit: Element) -> Iterator[Segment]:
    sources, targets = _marked(unit.find("{*}seg-source")), _marked(unit.find("{*}target"))
    if not (sources and targets):
        for holder in unit.findall("{*}segment") or [unit]:
            yield Segment(holder, holder.find("{*}source"), holder.find("{*}target"))
        return
    statuses = {
        # A split segment is "1 a" here, and "1_x0020_a" in its mark.
        seg.get("id", "").replace(" ", "_x0020_"): seg.get("conf", "Unspecified")
        for seg in unit.iterfind("{*}seg-defs/{*}seg")
    }
    for name, source in sources.items():
        yield Segment(unit, source, targets.get(name), statuses.get(name))


def _marked(text: Element | None) -> dict[str, Element]:
    marks = [] if text is None else text.findall(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", str(number)): mark for number, mark in enumerate(marks)}


def _inherited(element: Element, attribute: str) -> str:
    values = (holder.get(attribute) for holder in (element, *element.iterancestors()))
    return next(filter(None, values), "")


def _unfinished(segment: Segment) -> str | None:
    holder = segment.holder
    if _inherited(holder, "translate") == "no":
        return "not to be translated"
    if segment.target is None:
        return "untranslated"
    if status := segment.status or holder.get(_MEMOQ_STATUS):
        return _UNFINISHED.get(status)
    if holder.get(_PHRASE_CONFIRMED) in ("0", "false"):
        return "draft"
    state, qualifier = (_inherited(segment.target, name) for name in ("state", "state-qualifier"))
    if state in ("new", "needs-translation"):
        return "untranslated"
    if state.startswith("needs-") or state == "initial":
        return "needs review"
    if "rejected" in state or qualifier.startswith("rejected-"):
        return "rejected"
    suggested = qualifier in ("fuzzy-match", "mt-suggestion", "tm-suggestion")
    if not state and (suggested or holder.get("approved") == "no"):
        return "fuzzy"
    return None
