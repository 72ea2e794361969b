"""The model's languages as browsers and CAT tools write and name them."""

from collections.abc import Sequence
from contextlib import suppress

import pycld2
from babel import Locale, UnknownLocaleError
from babel.core import get_locale_identifier, parse_locale

from tfpivot.corpus.contents import Direction
from tfpivot.corpus.languages import matches, which_of
from tfpivot.deploy.server.service import invalid
from tfpivot.deploy.translator import Translator
from tfpivot.text import flags

DETECTED_CHARACTERS = 200


def languages_of(directions: Sequence[Direction]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(language for direction in directions for language in direction))


def tag_of(language: str) -> str:
    """pt-br is pt-BR. Weblate compares codes letter by letter."""
    with suppress(ValueError):
        return get_locale_identifier(parse_locale(language, sep="-"), sep="-")
    return language


def name_of(language: str) -> str:
    """In English, or the code if there is none."""
    base, _, rest = tag_of(language).partition("-")
    name = Locale("en").languages.get(base)
    if name is None:
        return language
    return f"{name} ({rest})" if rest else name


def writing_direction(language: str) -> str:
    """For HTML's `dir`. Unless a language is known to run right to left, its text decides."""
    with suppress(ValueError, UnknownLocaleError):
        if Locale.parse(language, sep="-").text_direction == "rtl":
            return "rtl"
    return "auto"


def fitting_directions(
    directions: Sequence[Direction], source: str, target: str
) -> list[Direction]:
    """At least one. The source `auto` fits any, and a code such as `en-US` or `eng` fits `en`."""
    languages = languages_of(directions)
    first, second = which_of(languages, source), which_of(languages, target)
    fitting = [
        (a, b)
        for a, b in directions
        if languages.index(b) == second and (source == "auto" or languages.index(a) == first)
    ]
    if not fitting:
        known = ", ".join(f"{tag_of(a)} to {tag_of(b)}" for a, b in directions)
        raise invalid(
            f"The model does not translate {source[:20]} to {target[:20]}. It has: {known}"
        )
    return fitting


def likeliest_directions(
    translator: Translator, candidates: Sequence[Direction], text: str
) -> list[Direction]:
    """Those whose source language `text` may be in, the likeliest first."""
    if len(candidates) == 1:
        return list(candidates)
    sample = "".join(filter(str.isprintable, " ".join(text.split())[:DETECTED_CHARACTERS]))
    tries = {direction: translator.translate([sample], direction)[0] for direction in candidates}
    # The model is asked first, since the detector knows few small languages.
    familiar = [each for each in candidates if flags.LANGUAGE not in tries[each].flags]
    possible = familiar or candidates
    _, _, guesses = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    named = [direction for direction in possible if matches(guesses[0][1], direction[0])]
    return sorted(named or possible, key=lambda direction: -tries[direction].score)
