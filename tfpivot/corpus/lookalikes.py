"""Letters typed from another alphabet, such as Greek ε for Latin ɛ. They split a word in two."""

import functools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import regex

from tfpivot.corpus.parts import Part

SAMPLE_ROWS = 20_000
MOST_SHOWN = 3

_SCRIPTS = ("Latin", "Greek", "Cyrillic", "Cherokee", "Armenian")
_WORD = regex.compile(r"[\p{L}\p{M}]+")


def warn_of_lookalikes(parts: Sequence[Part]) -> None:
    samples = [
        (part, language, text)
        for part in parts
        for language, text in part.sample(SAMPLE_ROWS).items()
    ]
    alphabets: defaultdict[str, set[str]] = defaultdict(set)
    for _, language, text in samples:
        alphabets[language].update(text)
    for part, language, text in samples:
        strangers = _strangers(text, alphabets[language])
        for (letter, twin), words in sorted(strangers.items(), key=lambda it: -it[1].total())[
            :MOST_SHOWN
        ]:
            part.report.warnings.append(
                f"{_named(letter)} stands in {language} words such as "
                f"{words.most_common(1)[0][0]!r}, and looks like {_named(twin)}. Scores and the "
                "memory take them for different letters: replace one with the other"
            )


def respellings(texts: Sequence[str]) -> dict[str, str]:
    """Each look-alike with a neighbour, and the two with its twin in its place. The neighbour keeps
    words of the look-alike's own alphabet as they are. A language may have borrowed it as one more
    letter, so most of its words must also be spelt with the twin."""
    text = " ".join(texts)
    strangers = _strangers(text, set(text))
    spelt = set(_WORD.findall(text.lower())) if strangers else set()
    found: dict[str, str] = {}
    for (letter, twin), words in sorted(strangers.items()):
        both_ways = sum(
            n for word, n in words.items() if word.replace(letter, twin).lower() in spelt
        )
        if both_ways > words.total() / 2:
            couples = {
                a + b for word in words for a, b in pairwise(word) if (a, b).count(letter) == 1
            }
            found |= {couple: couple.replace(letter, twin) for couple in sorted(couples)}
    return found


def _strangers(text: str, alphabet: set[str]) -> dict[tuple[str, str], Counter[str]]:
    """For a letter and its twin in the alphabet, the words of the twin's script that have it."""
    scripts = {letter: script for letter in alphabet if (script := _script(letter))}
    found: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    if len(set(scripts.values())) < 2:
        return found
    natives = {name: "".join(c for c in scripts if scripts[c] == name) for name in _SCRIPTS}
    for word, count in Counter(_WORD.findall(text)).items():
        if word.isascii():
            continue
        used = Counter(scripts[letter] for letter in word if letter in scripts)
        if len(used) > 1:
            main = used.most_common(1)[0][0]
            foreign = {letter for letter in word if scripts.get(letter, main) != main}
            if len(foreign) == 1:  # more are rather an affix on a foreign name
                (letter,) = foreign
                if twin := _twin(letter, natives[main]):
                    found[letter, twin][word] += count
    return found


@functools.cache
def _twin(letter: str, among: str) -> str | None:
    """Greek γ looks like y, and more like ɣ: the rarer twin is the one that a keyboard lacks."""
    from confusable_homoglyphs.confusables import confusables_data  # slow to load

    def shapes(of: str) -> set[str]:
        return {of, *(entry["c"] for entry in confusables_data.get(of, ()))}

    shape = shapes(letter)
    return max((other for other in among if shape & shapes(other)), default=None)


def _script(letter: str) -> str | None:
    script = unicodedata.name(letter, "").partition(" ")[0].title()
    return script if letter.isalpha() and script in _SCRIPTS else None


def _named(letter: str) -> str:
    return f"{_script(letter)} {letter} (U+{ord(letter):04X})"
