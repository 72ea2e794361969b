"""Language codes and names as files spell them."""

import functools
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.core import get_global

from tfpivot.errors import UserError

_WIDELY_SPOKEN = (
    "en",
    "fr",
    "es",
    "pt",
    "de",
    "it",
    "nl",
    "ru",
    "ar",
    "zh",
    "hi",
    "id",
    "sw",
    "tr",
)


@functools.lru_cache(maxsize=1024)
def _subtags(code: str) -> tuple[str, ...]:
    language, *rest = code.strip().lower().replace("_", "-").split("-")
    modern = get_global("language_aliases").get(language, language)  # deu is de; iw is he
    return (*modern.lower().split("_"), *rest)


def same_code(first: str, second: str) -> bool:
    return _subtags(first) == _subtags(second)


def matches(first: str, second: str) -> bool:
    """`en` matches `en-US` and `eng`, and `zh-CN` `zh-Hans-CN`; `en-GB` does not match `en-US`."""
    (a, *a_rest), (b, *b_rest) = _subtags(first), _subtags(second)
    return a == b and (set(a_rest) <= set(b_rest) or set(b_rest) <= set(a_rest))


def which_of(languages: tuple[str, ...], code: str) -> int | None:
    """The index of the one language that `code` stands for."""
    for test in (same_code, matches):
        found = [index for index, language in enumerate(languages) if test(language, code)]
        if len(found) == 1:
            return found[0]
    return None


def is_reversed(languages: tuple[str, str], source: str, target: str) -> bool | None:
    """Whether a file goes from the second language to the first; None if it holds others.

    A language that the file does not declare is given as "".
    """
    for reverse in (False, True):
        sides = ((source, int(reverse)), (target, int(not reverse)))
        if all(not code or which_of(languages, code) == side for code, side in sides):
            return reverse
    return None


def wrong_languages(path: Path, languages: tuple[str, str], found: list[str]) -> UserError:
    held = ", ".join(dict.fromkeys(filter(None, found))) or "no translation units"
    return UserError(
        f"{path}: {' and '.join(languages)} are wanted, but the file has {held}. "
        "Correct `languages`, or name another file."
    )


def names_of(language: str, spoken: tuple[str, ...]) -> set[str]:
    """What English and each `spoken` language call it, case-folded."""
    base = _subtags(language)[0]
    names = (_language_names(_subtags(speaker)[0]).get(base) for speaker in ("en", *spoken))
    return {name for name in names if name}


def widely_called(name: str) -> set[str]:
    """The languages that have this case-folded name in a language of wide use."""
    names = (_language_names(speaker) for speaker in _WIDELY_SPOKEN)
    return {code for known in names for code, called in known.items() if called == name}


def is_a_language(word: str) -> bool:
    """Whether a case-folded word is a two-letter language code or a language's English name."""
    names = _language_names("en")
    code = word.partition("-")[0]
    return (len(code) == 2 and code in names) or word in names.values()


@functools.cache
def _language_names(speaker: str) -> dict[str, str]:
    try:
        return {code: name.casefold() for code, name in Locale(speaker).languages.items()}
    except (UnknownLocaleError, ValueError):
        return {}
