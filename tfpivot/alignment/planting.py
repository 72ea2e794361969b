"""New pairs from a pair's aligned words: something is planted at them, or cut out there."""

import random
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from tfpivot.alignment.lexicon import Entries
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Pair

LEAST_SHARE = 0.15
LONGEST_PHRASE, MOST_STRETCH = 6, 2  # in words
COMMAS = ",，、،፣၊"
_CLOSING = regex.compile(r"\s*\p{Sentence_Terminal}+$")

Span = tuple[int, int]


class WordLink(NamedTuple):
    """A word of the source and its translation in the target, by their characters."""

    source: Span
    target: Span


class WordAligner:
    def __init__(self, source: Segmenter, target: Segmenter, entries: Entries) -> None:
        self._segmenters = source, target
        self._translations = {
            word: {t for t, share in options if t and share >= LEAST_SHARE}
            for word, options in entries.items()
        }

    def links(self, pair: Pair) -> list[WordLink]:
        """Only the sure ones: words that have just one partner in the other sentence."""
        sources, targets = map(_words, self._segmenters, pair)
        found = []
        for span, unit in sources:
            options = self._translations.get(unit, ())
            partners = [place for place, other in targets if other in options]
            if len(partners) == 1:
                found.append(WordLink(span, partners[0]))
        used = [link.target for link in found]
        return [link for link in found if used.count(link.target) == 1]

    def planted(self, pair: Pair, plants: Sequence[Pair], rng: random.Random) -> Pair:
        """Each plant in place of an aligned word or before one or, failing that, at an end."""
        links = self.links(pair)
        rng.shuffle(links)
        edits: tuple[list, list] = [], []
        for plant in plants:
            chance, link = rng.random(), links.pop() if links else None
            for side, (text, word) in enumerate(zip(pair, plant, strict=True)):
                gap = " " if " " in text else ""
                if link and chance < 0.85:
                    start, end = link[side]
                    edit = (start, end, word) if chance < 0.55 else (start, start, word + gap)
                elif chance < 0.5 or chance > 0.93:
                    edit = (0, 0, word + gap)
                else:
                    end = len(_CLOSING.sub("", text))
                    edit = (end, end, gap + word)
                edits[side].append(edit)
        return _edited(pair[0], edits[0]), _edited(pair[1], edits[1])

    def wrapped(self, pair: Pair, opening: str, closing: str, rng: random.Random) -> Pair:
        """A phrase between two marks, as between a pair of tags."""
        source, target = (
            f"{text[:start]}{opening}{text[start:end]}{closing}{text[end:]}"
            for text, (start, end) in zip(pair, self._phrase(pair, rng), strict=True)
        )
        return source, target

    def fragment(self, pair: Pair, rng: random.Random) -> Pair:
        """A word or phrase, or the whole without its full stop."""
        spans = self._phrase(pair, rng) if rng.random() < 0.7 else _whole(pair)
        source, target = (text[start:end] for text, (start, end) in zip(pair, spans, strict=True))
        if rng.random() < 0.4 or source[:1].istitle() != target[:1].istitle() and not spans[0][0]:
            return self._segmenters[0].join([source]), self._segmenters[1].join([target])
        return source, target

    def joined(self, first: Pair, second: Pair) -> Pair:
        """As two clauses of one sentence."""

        def join(segmenter: Segmenter, head: str, tail: str) -> str:
            comma = max(COMMAS, key=segmenter.count)
            opening, *rest = segmenter.tokens(tail)
            words = [*segmenter.tokens(_CLOSING.sub("", head)), comma]
            return segmenter.join([*words, segmenter.form(segmenter.fold(opening)), *rest])

        source, target = map(join, self._segmenters, first, second)
        return source, target

    def _phrase(self, pair: Pair, rng: random.Random) -> WordLink:
        """Spans from one aligned word to another, which no link leaves or enters."""
        links = self.links(pair)
        if not links:
            return _whole(pair)
        first = rng.randrange(len(links))
        inside = links[first : first + rng.choice((1, 1, 2, 3, 4))]
        start, end = min(link.target[0] for link in inside), max(link.target[1] for link in inside)
        phrase = WordLink((inside[0].source[0], inside[-1].source[1]), (start, end))
        words = [text.count(" ", *span) + 1 for text, span in zip(pair, phrase, strict=True)]
        closed = sum(start <= link.target[0] < end for link in links) == len(inside)
        fits = max(words) <= min(LONGEST_PHRASE, MOST_STRETCH * min(words))
        return phrase if closed and fits else links[first]


def made_up_name(words: Sequence[str], rng: random.Random) -> str:
    """Spliced from a few of `words`, with now and then a letter from anywhere in one."""
    pieces = [rng.choice(words)[: rng.randint(1, 4)]]
    for _ in range(rng.randint(1, 3)):
        word = rng.choice(words)
        pieces.append(rng.choice(word) if rng.random() < 0.4 else word[-rng.randint(2, 4) :])
    return "".join(pieces).capitalize()


def _words(segmenter: Segmenter, text: str) -> list[tuple[Span, str]]:
    """Each word that is made of letters, with its first unit."""
    tokens = segmenter.tokens(text)
    ends = accumulate(tokens, lambda end, token: text.index(token, end) + len(token), initial=0)
    next(ends)
    return [
        ((end - len(token), end), segmenter.parts(segmenter.fold(token))[0])
        for token, end in zip(tokens, ends, strict=True)
        if token[0].isalpha()
    ]


def _whole(pair: Pair) -> WordLink:
    return WordLink(*((0, len(_CLOSING.sub("", text) or text)) for text in pair))


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text
