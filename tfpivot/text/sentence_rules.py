"""Where sentences end, as rules that put a CUT into a skeleton, in the graph and in Python."""

import itertools

from tfpivot.text.abbreviations import CONSONANTS
from tfpivot.text.characters import (
    CAPITAL,
    LINE_ENDS,
    SMALL_LETTER,
    Rule,
    any_of,
    escaped,
    script_terminals,
)
from tfpivot.text.marks import BREAK, CUT, HIDDEN, NUMBER, POSSIBLE_CUT, SMALL_NUMBER, SYMBOL, TAG
from tfpivot.text.profile import Profile

_CLOSER = rf"""["'\p{{Pe}}\p{{Pf}}\p{{Pi}}{TAG}{SYMBOL}]"""
_CLOSERS = rf"{_CLOSER}*(?:\pZ»)?"
_WORD_START = rf"""(?:^|[\pZ.("/\p{{Pi}}\p{{Ps}}{HIDDEN}{CUT}{LINE_ENDS}])"""
# Terminals as they are typed where a keyboard lacks the real one, and Greek's question mark.
# Tibetan leaves out its own after the letters ka and ga.
_TYPED_TERMINAL = "\\p{Armenian}:|\\p{Ethiopic} ?::|\\p{Greek}[;\u037e]|[ཀག][\u0f72-\u0f7d]?"


def sentence_rules(profile: Profile) -> list[Rule]:
    terminal = f"(?:[{script_terminals()}]|፡፡)"
    return [
        (rf"({terminal}(?:\pZ?{terminal}|[!?\p{{Pe}}\p{{Pf}}{TAG}])*)", rf"\1{CUT}"),
        (rf"((?:[!?…．{CUT}]|{_TYPED_TERMINAL}){_CLOSERS})(\pZ)", rf"\1{CUT}\2"),
        (rf"{CUT}({_CLOSERS}{CUT})", r"\1"),
        (rf"(\.{_CLOSERS})(\pZ)", rf"\1{POSSIBLE_CUT}\2"),
        # The space was forgotten.
        (rf"(\p{{Ll}}\p{{Ll}}[.!?][{TAG}{SYMBOL}]*)(\p{{Lu}}[\p{{Ll}} ])", rf"\1{POSSIBLE_CUT}\2"),
        # The sentence goes on after a quotation or a pause, or with a comma.
        (
            rf"""(["\p{{Pe}}\p{{Pf}}\p{{Pi}}…]|\.\.)[{CUT}{POSSIBLE_CUT}](\pZ+{SMALL_LETTER})"""
            rf"|[{CUT}{POSSIBLE_CUT}](\pZ*[,;.!?])",
            r"\1\2\3",
        ),
        *_full_stop_rules(profile),
        (rf"([{LINE_ENDS}{BREAK}]+)", rf"{CUT}\1{CUT}"),
    ]


def _full_stop_rules(profile: Profile) -> list[Rule]:
    """Each settles some possible cuts, the best evidence first."""
    stop = rf"\.{POSSIBLE_CUT}"
    shapes = [
        rf"{CAPITAL}\p{{Ll}}?|{SMALL_LETTER}",
        f"[{CONSONANTS}][{CONSONANTS.lower()}]{{1,3}}",
    ]
    if profile.dotted_ordinals:
        shapes.append(SMALL_NUMBER)
    ordinary = [
        rf"{_WORD_START}{any_of(profile.short_words)}",
        rf"[{NUMBER}{SMALL_NUMBER}]\pZ?[a-z]{{1,3}}",  # a unit
    ]
    if profile.word_endings:
        # "incl." ends as no word does.
        shapes.append(rf"{SMALL_LETTER}\p{{Ll}}{{2,4}}")
        if profile.short_words:
            shapes.append(rf"{SMALL_LETTER}\p{{Ll}}")
        ordinary.append(rf"{_WORD_START}\p{{Ll}}+{_endings(profile.word_endings)}")
    no_title = rf"{_WORD_START}(?:\p{{Ll}}+|\p{{Lu}})|\PL"  # "Mr. Young" is one name
    return [
        (
            rf"({no_title}){stop}(\pZ+{any_of(profile.starters)}[\pZ,])",
            rf"\1.{CUT}\2",
        ),
        (rf"({_WORD_START}(?i:{any_of(profile.abbreviations)})){stop}", r"\1."),
        (rf"({'|'.join(ordinary)}){stop}", rf"\1.{CUT}"),
        (rf"({_WORD_START}(?:{'|'.join(shapes)})){stop}", r"\1."),
        (POSSIBLE_CUT, CUT),
    ]


def _endings(pairs: list[str]) -> str:
    groups = itertools.groupby(sorted(pairs), lambda pair: pair[0])
    classes = (f"{first}[{escaped(''.join(pair[1] for pair in same))}]" for first, same in groups)
    return f"(?:{'|'.join(classes)})"
