"""Cutting from a real target what its made source does not say. Left in, it teaches invention."""

from collections import Counter, defaultdict
from itertools import chain, pairwise, product
from math import log

from tfpivot.alignment.lexicon import Lexicon, Side, is_grammar
from tfpivot.text.slots import SLOTS

LEARNED_SENTENCES = 30_000
TRUSTED_COUNT = 10  # a rarer word's entry proves nothing by its absence
LEAST_SEAMS = 3  # times that real text must have the two words that a cut brings together
LEAST_ATTRACTION, LEAST_SHARE_OF_EXPECTED = -0.5, 0.3  # of the pair, and of the triples, at a cut
LONGEST_CUT = 10
LEAST_KEPT = 0.4
KEPT_WORD = 1.0  # the price of a grammar word left beside a cut
EDGE = ""


class Trimmer:
    def __init__(self, source: Side, target: Side, lexicon: Lexicon) -> None:
        self._source, self._target = source.segmenter, target.segmenter
        forward = lexicon.entries[source.language, target.language]
        backward = lexicon.entries[target.language, source.language]
        self._partners: dict[str, set[str]] = defaultdict(set)  # of each target word
        for word, translations in backward.items():
            self._partners[word].update(u for phrase, _ in translations for u in phrase.split())
        for phrase, translations in forward.items():
            for unit in (unit for translation, _ in translations for unit in translation.split()):
                self._partners[unit].update(phrase.split())
        self._source_grammar, self._grammar = (
            {word for word, translations in entries.items() if is_grammar(translations)}
            for entries in (forward, backward)
        )
        texts = target.texts[:: len(target.texts) // LEARNED_SENTENCES + 1]
        sentences = (map(self._target.fold, self._target.tokens(text)) for text in texts)
        stream = [EDGE, *chain.from_iterable((*words, EDGE) for words in sentences)]
        self._words, self._seams = Counter(stream), Counter(pairwise(stream))
        self._triples = Counter(zip(stream, stream[1:], stream[2:], strict=False))
        self._total = len(stream)

    def trim(self, source: str, target: str) -> str:
        """`target` without phrases that `source` cannot support, where what is left still reads
        like real text. Each unexplained word of `source` excuses one, since it may be a synonym."""
        said = set(self._source.units(source))
        tokens = [EDGE, *self._target.tokens(target), EDGE]
        words = list(map(self._target.fold, tokens))
        content = [n for n, word in enumerate(words) if _is_content(word, self._grammar)]
        support = {n: self._supporters(words[n], said) for n in content}
        lacking = {
            n for n in content if not support[n] and self._target.count(words[n]) >= TRUSTED_COUNT
        }
        unexplained = said.difference(*support.values())
        surplus = len(lacking) - sum(_is_content(u, self._source_grammar) for u in unexplained)
        # Slots and rare words stay too.
        firm = [
            n
            for n, word in enumerate(words)
            if word == EDGE or (n in support and n not in lacking) or word in SLOTS
        ]
        for left, right in reversed(list(pairwise(firm))):
            doomed = [n for n in range(left, right) if n in lacking]
            if surplus > 0 and doomed and (cut := self._best_cut(words, left, doomed, right)):
                del tokens[cut]
                surplus -= len(doomed)
        kept = len(tokens) - 2
        whole = len(words) - 2
        return self._target.join(tokens[1:-1]) if LEAST_KEPT * whole <= kept < whole else target

    def _supporters(self, word: str, said: set[str]) -> set[str]:
        """A translation may be inside a longer word: an inflected one, or a compound."""
        forms = (word, *self._target.parts(word))
        partners = {word}.union(*(self._partners.get(form, ()) for form in forms))
        partners -= self._source_grammar
        return {unit for unit in said if any(partner in unit for partner in partners)}

    def _best_cut(self, words: list[str], left: int, doomed: list[int], right: int) -> slice | None:
        """Of the cuts between `left` and `right` that take all of `doomed`, the one that parts
        words that least belong together, and joins those that most do."""
        options = []
        for start, end in product(range(left + 1, doomed[0] + 1), range(doomed[-1] + 1, right + 1)):
            if end - start <= LONGEST_CUT and self._reads_on(words[:start], words[end:]):
                kept = pairwise(words[left:start] + words[end : right + 1])
                options.append(
                    (sum(map(self._attraction, kept)) - KEPT_WORD * (start - end), start, end)
                )
        return slice(*max(options)[1:]) if options else None

    def _reads_on(self, before: list[str], after: list[str]) -> bool:
        seam = before[-1], after[0]
        if self._seams[seam] < LEAST_SEAMS or self._attraction(seam) < LEAST_ATTRACTION:
            return False
        around = before[-2:] + after[:2]
        return all(
            self._triples[a, b, c] + 0.5
            >= LEAST_SHARE_OF_EXPECTED * self._seams[a, b] * self._seams[b, c] / self._words[b]
            for a, b, c in zip(around, around[1:], around[2:], strict=False)
        )

    def _attraction(self, seam: tuple[str, str]) -> float:
        chance = self._words[seam[0]] * self._words[seam[1]] / self._total
        return log((self._seams[seam] + 0.5) / (chance + 0.5))


def _is_content(word: str, grammar: set[str]) -> bool:
    return any(map(str.isalnum, word)) and word not in grammar
