"""Placeholders and tags that stand in the text itself, as they do in a program's messages."""

import re

_PRINTF = (
    r"%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[a-zA-Z@]"
    r"|%%|%#@\w+@|%\d+"
)
_BRACES = r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|[$%]?\{[^{}\s]*\}"
_TAG = r"</?[a-zA-Z][^<>]*>|&#?\w+;"
_ADDRESS = r"https?://[^\s<>\"]*[\w/]"
PLACEHOLDER = re.compile(rf"({_ADDRESS}|{_PRINTF}|{_BRACES}|{_TAG}|\[X\d+X\]|\r?\n)")

_UNNUMBERED = re.compile(r"%(?!\d+\$|\(|%|#@|\d+$)|\{\}")


def placeholders(text: str) -> list[str]:
    return sorted(PLACEHOLDER.findall(text))


def keeps_placeholders(source: str, translation: str) -> bool:
    """All of them and no others, and in their order those that take their values by position."""
    before, after = PLACEHOLDER.findall(source), PLACEHOLDER.findall(translation)
    in_order = list(filter(_UNNUMBERED.match, before)) == list(filter(_UNNUMBERED.match, after))
    return in_order and sorted(before) == sorted(after)
