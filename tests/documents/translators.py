"""Stand-ins for a model: good ones, and ones that damage what they are given."""

import re
from typing import NamedTuple

from tfpivot import documents
from tfpivot.documents.placeholders import PLACEHOLDER


class Answer(NamedTuple):
    text: str
    flags: tuple[str, ...] = ()
    refusal: str | None = None


def same(text):
    return text


def capitals(text):
    parts = PLACEHOLDER.split(text)
    return "".join(part if place % 2 else part.upper() for place, part in enumerate(parts))


def careless(text):
    """Loses tags and placeholders, as a model that was never taught them does."""
    return re.sub(r"[<>/%{}\n]", " ", text).upper()


def run(name, content, change=capitals, direction=("en", "de"), seen=None, **options):
    def translate(texts):
        if seen is not None:
            seen.extend(texts)
        return [a if isinstance(a := change(text), Answer) else Answer(a) for text in texts]

    content = content.encode() if isinstance(content, str) else content
    return documents.draft(name, content, translate, direction, **options)


def drafted(name, content, change=capitals, **options):
    return run(name, content, change, **options).content.decode()


def sent(name, content, **options):
    """What the translator is asked."""
    seen = []
    run(name, content, same, seen=seen, **options)
    return set(seen)
