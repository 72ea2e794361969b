"""The flags of a translation, and what each means in plain words. Needs no TensorFlow."""

from collections.abc import Iterable

from tfpivot.text import limits

UNSURE = "unsure"
UNTRANSLATED = "untranslated"
LANGUAGE = "language"
LENGTH = "length"
MEMORY = "memory"
REFUSED = "refused"

# Each asks a person to check the translation.
WARNINGS = {
    UNSURE: "The model is unsure of this translation, or the text is unlike what it learned from.",
    UNTRANSLATED: "Some words were copied instead of translated.",
    LANGUAGE: "The text does not look like the language that it was translated from.",
    LENGTH: "The translation is unusually short or long, so something may be missing or added.",
}

TOO_LONG = "too_long"
NOT_UTF8 = "not_utf8"
TOO_COSTLY = "too_costly"

# One of these follows `refused`.
REFUSALS = {
    TOO_LONG: f"the text is longer than {limits.MAX_TEXT_BYTES:,} bytes; split it",
    NOT_UTF8: "the text is not valid UTF-8; convert it",
    TOO_COSTLY: f"the text has more than {limits.MAX_TEXT_TOKENS:,} tokens; split it",
}

EXPLANATIONS = WARNINGS | {
    MEMORY: "All or part of this is an approved translation from the memory.",
    REFUSED: "The text was not translated.",
}


def parse(joined: str) -> tuple[str, ...]:
    """The words of one entry of a signature's `flags` output."""
    return tuple(joined.split(",")) if joined else ()


def warnings(flags: Iterable[str]) -> list[str]:
    """Those that ask for a check. `memory` does not."""
    return [flag for flag in flags if flag in WARNINGS]


def refusal(flags: Iterable[str]) -> str | None:
    """Why the text was refused, with the cure; None if it was translated."""
    return next((REFUSALS[flag] for flag in flags if flag in REFUSALS), None)
