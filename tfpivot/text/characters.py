"""Character classes, written so that RE2 in the graph and `regex` in Python read them alike.

Names in the plural go between square brackets. Names in the singular are whole patterns.
"""

import functools
import itertools
from collections.abc import Iterable

import regex

Rule = tuple[str, str]  # a pattern and what replaces each match

# Control characters that are not white space, and byte-order marks.
CONTROLS = "\\x00-\\x08\\x0e-\\x1f\\x7f-\x84\x86-\x9f\ufeff"
LINE_ENDS = "\\t-\\r\x85\u2028\u2029"  # a tab ends a cell
SPACES = r"\pZ\t-\r" + "\x85"
APOSTROPHES = "'’ʼ‘ʻ`´＇"
QUOTES = '"“”„‟«»＂「」'
CLAUSE_ENDS = ",;:،؛、，；：၊፣፤፥՝·—–"
# Not seen, and part of the spelling in some languages only.
FORMATTERS = "\u00ad\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060"
FORMATTERS += "\u2066\u2067\u2068\u2069\ufe0e\ufe0f"

_UNSPACED = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Yi")
UNSPACED_SCRIPTS = "".join(rf"\p{{{script}}}" for script in _UNSPACED) + "ー"
SPACED_LETTER = rf"[^\PL{UNSPACED_SCRIPTS}]"
# A tag or a symbol beside one of these leans on it. The network reads it with a space between.
BEFORE_LEANING = rf"""[^ \p{{Ps}}\p{{Pi}}¿¡"{UNSPACED_SCRIPTS}]"""
AFTER_LEANING = rf"(?:{SPACED_LETTER}|[\pN\p{{Ps}}¿¡])"
# Unicode calls all of Cherokee upper case and all of Georgian lower case.
CAPITAL = r"[^\P{Lu}\p{Cherokee}]"
SMALL_LETTER = r"[^\P{Ll}\p{Georgian}]"


def escaped(text: str) -> str:
    """Safe inside and outside square brackets."""
    return "".join(c if c.isalnum() or not c.isascii() else f"\\x{ord(c):02x}" for c in text)


def ranges(characters: Iterable[str]) -> str:
    """The inside of a class that holds these characters."""
    codes = sorted(set(map(ord, characters)))
    runs = [
        [chr(code) for _, code in run]
        for _, run in itertools.groupby(enumerate(codes), lambda pair: pair[1] - pair[0])
    ]
    return "".join(
        f"{escaped(run[0])}-{escaped(run[-1])}" if len(run) > 1 else escaped(run[0]) for run in runs
    )


def any_of(words: Iterable[str]) -> str:
    """A group that matches one of the words, and nothing if there are none."""
    return "(?:" + ("|".join(map(escaped, words)) or r"\b\B") + ")"


@functools.cache
def _having(unicode_property: str) -> frozenset[str]:
    """RE2 knows only categories and scripts."""
    first_two_planes = "".join(map(chr, range(0x20000)))
    return frozenset(regex.findall(rf"\p{{{unicode_property}}}", first_two_planes))


def pictographs() -> str:
    return ranges(_having("Extended_Pictographic") | _having("Regional_Indicator"))


def script_terminals() -> str:
    """Marks that end a sentence wherever they stand. Myanmar's little section is a comma."""
    return ranges((_having("Sentence_Terminal") | set("།༎༏༐༑។៕")) - set(".!?․﹒．၊‼⁉"))


def terminals() -> str:
    return ".!?…．" + script_terminals()
