"""A text's translation sentence by sentence, so that the page can mark and correct each one."""

from typing import NamedTuple

from tfpivot.corpus.contents import Direction
from tfpivot.deploy.translation import Translation
from tfpivot.deploy.translator import Translator
from tfpivot.text import flags
from tfpivot.text.profile import Profile
from tfpivot.text.training_text import SentenceSplitter

_sentences_of = SentenceSplitter(Profile())


class Segment(NamedTuple):
    source: str
    gap: str  # the white space before the translation
    translation: str
    flags: tuple[str, ...]
    refusal: str | None = None


def segmented_lines(translator: Translator, text: str, direction: Direction) -> list[list[Segment]]:
    """Each line reads exactly as `translate` gives it. Flags come one set per text, so a line's
    sentences are also translated alone; unless those add up to the line, it is one segment."""
    lines = text.split("\n")
    sentences = [_sentences_of(line) for line in lines]
    asked = list(dict.fromkeys([*lines, *(each for own in sentences for each in own)]))
    found = dict(zip(asked, translator.translate(asked, direction), strict=True))
    return [
        _by_sentence(found[line], [(sentence, found[sentence]) for sentence in own])
        or [Segment(line, "", found[line].text, found[line].flags, found[line].refusal)]
        for line, own in zip(lines, sentences, strict=True)
    ]


def _by_sentence(whole: Translation, parts: list[tuple[str, Translation]]) -> list[Segment] | None:
    # A warning that no sentence earns alone stands for them all.
    shared = tuple(
        flag
        for flag in flags.warnings(whole.flags)
        if all(flag not in part.flags for _, part in parts)
    )
    segments, rest = [], whole.text
    for source, part in parts:
        gap, found, rest = rest.partition(part.text) if part.text else ("", "", rest)
        if not found or gap.strip():
            return None
        segments.append(Segment(source, gap, part.text, part.flags + shared))
    return None if rest else segments
