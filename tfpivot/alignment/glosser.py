"""Word-by-word translation with a lexicon, plain or with noise that a network learns to undo."""

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from tfpivot.alignment.lexicon import Entries
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Pair
from tfpivot.text.slots import SLOTS

LONGEST_PHRASE = 4
DROPPED, INSERTED = 0.07, 0.05
SHUFFLE_REACH = 3.0
MOVED_FAR = 0.25  # of sentences have one word moved anywhere, as verbs are between languages
FILLERS = 20
STEM_LETTERS = 5
REMEMBERED_SENTENCES = 50_000


class Glosser:
    def __init__(
        self, source: Segmenter, target: Segmenter, entries: Entries, known: Sequence[Pair] = ()
    ) -> None:
        """`known` are the user's own pairs, as `lexicon.known_phrases` gives them."""
        self.source, self.target = source, target
        self._choices = {
            word: ([self._written(t) for t, _ in ts], list(accumulate(p for _, p in ts)))
            for word, ts in entries.items()
            if ts and word not in SLOTS
        }
        self._expected = {
            word: (ts[0][1], [translation[:STEM_LETTERS] for translation, _ in ts])
            for word, ts in entries.items()
            if ts and word[0].isalnum() and all(translation for translation, _ in ts)
        }
        self._units = lru_cache(REMEMBERED_SENTENCES)(self._cut)
        self._known = {word for word, _ in known}
        self._phrase_starts = {word.split()[0] for word in entries if " " in word}
        common = [forms[0] for forms, _ in list(self._choices.values())[:FILLERS]]
        self._fillers = [
            forms for forms in common if 0 < len("".join(forms)) <= 4 and forms[0].isalpha()
        ]

    def plain(self, text: str) -> str:
        forms = [form for word in self._units(text) for form in self._options(*word)[0]]
        return self.target.join(forms) or text

    def noisy(self, texts: Sequence[str], rng: random.Random) -> list[str]:
        return [self._noisy(text, rng) for text in texts]

    def missing_words(self, text: str, translation: str) -> float:
        """How many words of `text` have none of their translations in `translation`."""
        folded = self.target.fold(translation)
        expected = filter(None, (self._expected.get(unit) for _, unit in self._units(text)))
        return sum(share for share, stems in expected if not any(s in folded for s in stems))

    def loses_something(self, text: str, translation: str) -> bool:
        """Does `translation` lack a number, a slot or a word of the user's dictionary?"""
        fold = self.target.fold
        return any(
            not any(
                all(fold(form) in fold(translation) for form in forms)
                for forms in self._options(written, unit)
            )
            for written, unit in self._units(text)
            if self._must_carry(unit)
        )

    def _noisy(self, text: str, rng: random.Random) -> str:
        units = list(self._units(text))
        closes = len(units) > 1 and not units[-1][1].isalnum()
        ending = [self._options(*units.pop())[0]] if closes else []
        words = []
        for written, unit in units:
            if unit not in self._choices:
                words.append([written])
            elif self._must_carry(unit) or rng.random() > DROPPED:
                options, cumulative = self._choices[unit]
                words.append(rng.choices(options, cum_weights=cumulative)[0])
            if self._fillers and rng.random() < INSERTED:
                words.append(rng.choice(self._fillers))
        reach = SHUFFLE_REACH * rng.random() + 0.5
        order = sorted(range(len(words)), key=lambda n: n + reach * rng.random())
        if len(order) > 2 and rng.random() < MOVED_FAR:
            order.insert(rng.randrange(1, len(order)), order.pop(rng.randrange(1, len(order))))
        forms = (form for word in [words[n] for n in order] + ending for form in word)
        return self.target.join(forms) or self.plain(text)

    def _must_carry(self, unit: str) -> bool:
        return unit[0].isdigit() or unit in SLOTS or unit in self._known

    def _written(self, translation: str) -> list[str]:
        return [self.target.form(unit) for unit in translation.split() if unit not in SLOTS]

    def _options(self, written: str, unit: str) -> list[list[str]]:
        """What the lexicon does not know is copied."""
        return self._choices[unit][0] if unit in self._choices else [[written]]

    def _cut(self, text: str) -> tuple[tuple[str, str], ...]:
        """Each word or known phrase, as it is written and as the lexicon has it."""
        tokens, at = self.source.tokens(text), 0
        folded = list(map(self.source.fold, tokens))
        units: list[tuple[str, str]] = []
        while at < len(tokens):
            word, length = folded[at], 1
            if word in self._phrase_starts:
                ends = range(min(len(tokens) - at, LONGEST_PHRASE), 1, -1)
                length = next(
                    (n for n in ends if " ".join(folded[at : at + n]) in self._choices), 1
                )
            parts = self.source.parts(word)
            if length > 1 or word in self._known or parts == (word,):
                units.append(
                    (" ".join(tokens[at : at + length]), " ".join(folded[at : at + length]))
                )
            else:
                units += [(part, part) for part in parts]
            at += length
        return tuple(units)
