"""Word-by-word translation with a lexicon, plain or with noise that a network learns to undo."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain

from tfpivot.alignment.lexicon import Entries
from tfpivot.alignment.units import Segmenter
from tfpivot.alignment.word_order import WordOrder, before_final_mark
from tfpivot.corpus.contents import Pair
from tfpivot.text.slots import SLOTS

LONGEST_PHRASE = 4
# The shares of words that are dropped and inserted. `WordOrder` supplies grammar words itself.
NOISE, NOISE_AFTER_ORDERING = (0.07, 0.05), (0.05, 0.04)
SHUFFLE_REACH = 3.0
MOVED_FAR = 0.25  # of sentences have one word moved anywhere, as verbs are between languages
FILLERS = 20
STEM_LETTERS = 5
REMEMBERED_SENTENCES = 50_000

Gloss = list[list[str]]  # the written forms of each translation


class Glosser:
    def __init__(
        self,
        source: Segmenter,
        target: Segmenter,
        entries: Entries,
        known: Sequence[Pair] = (),
        order: WordOrder | None = None,
    ) -> None:
        """`known` are the user's own pairs, as `lexicon.known_phrases` gives them. Without `order`,
        a gloss keeps the order of its source."""
        self.source, self.target, self._order = source, target, order
        self._dropped, self._inserted = NOISE_AFTER_ORDERING if order else NOISE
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
        [words] = self._arranged([[self._options(*word)[0] for word in self._units(text)]], None)
        return self.target.join(chain.from_iterable(words)) or text

    def noisy(self, texts: Sequence[str], rng: random.Random) -> list[str]:
        glosses = self._arranged([self._sampled(text, rng) for text in texts], rng)
        return [
            self.target.join(self._disturbed(words, rng)) or self.plain(text)
            for text, words in zip(texts, glosses, strict=True)
        ]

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

    def _sampled(self, text: str, rng: random.Random) -> Gloss:
        units = list(self._units(text))
        closes = len(units) > 1 and not units[-1][1].isalnum()
        ending = [self._options(*units.pop())[0]] if closes else []
        words = []
        for written, unit in units:
            if unit not in self._choices:
                words.append([written])
            elif self._must_carry(unit) or rng.random() > self._dropped:
                options, cumulative = self._choices[unit]
                words.append(rng.choices(options, cum_weights=cumulative)[0])
        return words + ending

    def _arranged(self, glosses: list[Gloss], rng: random.Random | None) -> list[Gloss]:
        if not self._order:
            return glosses
        arranged = self._order.arrange([list(map(" ".join, gloss)) for gloss in glosses], rng)
        return [list(map(str.split, gloss)) for gloss in arranged]

    def _disturbed(self, gloss: Gloss, rng: random.Random) -> Iterator[str]:
        end = before_final_mark(list(map("".join, gloss)))
        words = []
        for word in gloss[:end]:
            words.append(word)
            if self._fillers and rng.random() < self._inserted:
                words.append(rng.choice(self._fillers))
        reach = SHUFFLE_REACH * rng.random() + 0.5
        order = sorted(range(len(words)), key=lambda n: n + reach * rng.random())
        if len(order) > 2 and rng.random() < MOVED_FAR:
            order.insert(rng.randrange(1, len(order)), order.pop(rng.randrange(1, len(order))))
        return chain.from_iterable([words[n] for n in order] + gloss[end:])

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
