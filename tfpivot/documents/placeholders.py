"""Placeholders and tags that stand in the text itself, as they do in a program's messages."""

import re

from tfpivot.text import marks
from tfpivot.text.span_patterns import kind_patterns

_PROTECTED = kind_patterns()[marks.PLACEHOLDER]
# msgfmt and Qt know more directives than prose can afford to protect.
_DIRECTIVE = (
    r"%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d{1,9}|\*)?(?:\.(?:\d+|\*))?(?:hh|ll|[hlLqjzt])?[a-zA-Z]|%\d+"
)
_TAG = r"</?[a-zA-Z][^<>]*>|&#?\w+;"
_ADDRESS = r"https?://[^\s<>\"]*[\w/]"
_FIRST_SIGN = r"(?=[^\w ]|http)"  # spares trying each pattern at each letter
PLACEHOLDER = re.compile(rf"{_FIRST_SIGN}({_ADDRESS}|{_PROTECTED}|{_DIRECTIVE}|{_TAG}|\r?\n)")

_UNNUMBERED = re.compile(r"%(?!\d+\$|[({%]|#@|\d+$|\w+%)|\{(?:[:!].*)?\}")


def placeholders(text: str) -> list[str]:
    return sorted(PLACEHOLDER.findall(text))


def keeps_placeholders(source: str, translation: str) -> bool:
    """All of them and no others, and in their order those that take their values by position."""
    before, after = PLACEHOLDER.findall(source), PLACEHOLDER.findall(translation)
    if before == after:
        return True
    in_order = list(filter(_UNNUMBERED.match, before)) == list(filter(_UNNUMBERED.match, after))
    return in_order and sorted(before) == sorted(after)
