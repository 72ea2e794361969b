"""TBX term bases, an entry at a time."""

from pathlib import Path

from lxml import etree
from translate.storage.tbx import TBXTerm, tbxunit

from tfpivot.config.data import ParallelSource
from tfpivot.corpus.languages import which_of, wrong_languages
from tfpivot.corpus.rows import Row, Rows, Skipped
from tfpivot.corpus.xml_files import Element, elements, language_of

# translate-toolkit knows the plain names of TBX 2008 only.
_OLD_NAMES = {"conceptEntry": "termEntry", "langSec": "langSet", "termSec": "tig", "ntig": "tig"}
_REJECTED = ("deprecated", "superseded", "notrecommended", "forbidden")


def tbx_rows(path: Path, source: ParallelSource) -> Rows:
    """Each synonym with the other language's main term. The two main terms come last, and win."""
    found: dict[str, int | None] = {}
    for entry in elements(path, source.encoding, "termEntry", "conceptEntry"):
        line, unit = entry.sourceline, _unit(entry)
        sides: tuple[list[TBXTerm], list[TBXTerm]] = ([], [])
        for code in dict.fromkeys(map(language_of, unit.getlanguageNodes())):
            found[code] = side = which_of(source.languages, code)
            for term in unit.get_target_terms(code) if side is not None else ():
                if _status(term).startswith(_REJECTED):
                    yield Skipped(line, "deprecated")
                elif side is not None and term.text:
                    sides[side].append(term)
        (first, *first_synonyms), (second, *second_synonyms) = map(_main_first, sides)
        yield from (Row(line, (synonym, second)) for synonym in first_synonyms)
        yield from (Row(line, (first, synonym)) for synonym in second_synonyms)
        yield Row(line, (first, second))
    if not {0, 1} <= set(found.values()):
        raise wrong_languages(path, source.languages, list(found))


def _unit(entry: Element) -> tbxunit:
    for node in entry.iter(etree.Element):
        name = etree.QName(node).localname
        node.tag = _OLD_NAMES.get(name, name)
        if name == "administrativeStatus" or node.get("type") == "normativeAuthorization":
            node.tag = "termNote"
            node.set("type", "administrativeStatus")
    return tbxunit.createfromxmlElement(entry)


def _status(term: TBXTerm) -> str:
    return (term.administrative_status or "").strip().lower()


def _main_first(terms: list[TBXTerm]) -> list[str]:
    ranked = sorted(terms, key=lambda term: not _status(term).startswith("preferred"))
    return [term.text for term in ranked] or [""]
