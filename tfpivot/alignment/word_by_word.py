"""Word-by-word translation with a lexicon, plain or with noise that a network learns to undo."""

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from tfpivot.alignment.lexicon import Entries
from tfpivot.alignment.units import Segmenter
from tfpivot.corpus.contents import Pair

LONGEST_PHRASE = 4
DROPPED, INSERTED = 0.07, 0.05
SHUFFLE_REACH = 3.0
MOVED_FAR = 0.25  # of sentences have one word moved anywhere, as verbs are between languages
FILLERS = 20
STEM_LETTERS = 5
MOST_STRETCH = 1.7
UNLIKELY_LENGTH = 5.0  # counts as so many missing words
REMEMBERED_SENTENCES = 50_000


class WordByWord:
    def __init__(
        self, source: Segmenter, target: Segmenter, entries: Entries, known: Sequence[Pair] = ()
    ) -> None:
        """`known` are the user's own pairs, as `lexicon.known_phrases` gives them."""
        self.source, self.target = source, target
        self._choices = {
            word: ([self._written(t) for t, _ in ts], list(accumulate(p for _, p in ts)))
            for word, ts in entries.items()
        }
        self._expected = {
            word: (ts[0][1], [translation[:STEM_LETTERS] for translation, _ in ts])
            for word, ts in entries.items()
            if ts and word[0].isalnum() and all(translation for translation, _ in ts)
        }
        self._usual_stretch = target.mean_length / source.mean_length
        self._units = lru_cache(REMEMBERED_SENTENCES)(self._cut)
        self._known = {word for word, _ in known}
        self._phrase_starts = {word.split()[0] for word in entries if " " in word}
        common = [forms[0] for forms, _ in list(self._choices.values())[:FILLERS]]
        self._fillers = [
            forms for forms in common if 0 < len("".join(forms)) <= 4 and forms[0].isalpha()
        ]

    def plain(self, text: str) -> str:
        forms = [form for unit in self._units(text) for form in self._options(unit)[0]]
        return self.target.join(forms) or text

    def noisy(self, text: str, rng: random.Random) -> str:
        units = list(self._units(text))
        ending = (
            [self._options(units.pop())[0]] if len(units) > 1 and not units[-1].isalnum() else []
        )
        words = []
        for unit in units:
            entry = self._choices.get(unit.lower())
            if entry is None or self._must_carry(unit) or rng.random() > DROPPED:
                words.append(rng.choices(entry[0], cum_weights=entry[1])[0] if entry else [unit])
            if self._fillers and rng.random() < INSERTED:
                words.append(rng.choice(self._fillers))
        reach = SHUFFLE_REACH * rng.random() + 0.5
        order = sorted(range(len(words)), key=lambda n: n + reach * rng.random())
        if len(order) > 2 and rng.random() < MOVED_FAR:
            order.insert(rng.randrange(1, len(order)), order.pop(rng.randrange(1, len(order))))
        written = self.target.join(
            form for word in [words[n] for n in order] + ending for form in word
        )
        return written or self.plain(text)

    def doubt(self, text: str, translation: str) -> float:
        """How far a translation strays from the lexicon: by missing words, stammering or length."""
        lowered = translation.lower()
        expected = filter(None, (self._expected.get(unit.lower()) for unit in self._units(text)))
        missing = sum(share for share, stems in expected if not any(s in lowered for s in stems))
        stammers = sum(a == b for a, b in pairwise(lowered.split()))
        stretch = len(translation) / max(1, len(text)) / self._usual_stretch
        unlikely = not 1 / MOST_STRETCH < stretch < MOST_STRETCH
        return (missing + stammers + UNLIKELY_LENGTH * unlikely) / max(1, len(text)) ** 0.5

    def loses_something(self, text: str, translation: str) -> bool:
        """Does `translation` lack a number of `text`, or a word of the user's dictionary?"""
        if not self._known and not any(map(str.isdigit, text)):
            return False
        lowered = translation.lower()
        return any(
            not any(all(form.lower() in lowered for form in forms) for forms in self._options(unit))
            for unit in self._units(text)
            if self._must_carry(unit)
        )

    def _must_carry(self, unit: str) -> bool:
        return unit[0].isdigit() or unit.lower() in self._known

    def _written(self, translation: str) -> list[str]:
        return [self.target.form(unit) for unit in translation.split()]

    def _options(self, unit: str) -> list[list[str]]:
        """What the lexicon does not know is copied."""
        entry = self._choices.get(unit.lower())
        return entry[0] if entry else [[unit]]

    def _cut(self, text: str) -> tuple[str, ...]:
        tokens, at = self.source.tokens(text), 0
        units: list[str] = []
        while at < len(tokens):
            word, length = tokens[at].lower(), 1
            if word in self._phrase_starts:
                ends = range(min(len(tokens) - at, LONGEST_PHRASE), 1, -1)
                length = next(
                    (n for n in ends if " ".join(tokens[at : at + n]).lower() in self._choices), 1
                )
            whole = length > 1 or word in self._known or len(self.source.parts(word)) == 1
            units += [" ".join(tokens[at : at + length])] if whole else self.source.parts(word)
            at += length
        return tuple(units)
