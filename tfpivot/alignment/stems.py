"""Stems, from a language's words alone: an ending is what many words add to another word."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

SHORTEST_STEM = 3  # a shorter one must be a word itself
LONGEST_ENDING = 8
LEAST_STEMS, LEAST_SHARE_OF_WORDS = 5, 0.002  # that take an ending


class Stems:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = set(words)
        endings = Counter(end for word in words for stem, end in _cuts(word) if stem in self._words)
        least = max(LEAST_STEMS, LEAST_SHARE_OF_WORDS * len(words))
        self._endings = {ending: count for ending, count in endings.items() if count >= least}
        self._forms = Counter(
            stem for word in words for stem, ending in _cuts(word) if ending in self._endings
        )
        self._forms.update(words)

    def of(self, word: str) -> str:
        """Takes off endings, one after another, while what is left has other forms too."""
        options = [
            (self._endings[ending] * (self._forms[stem] - 1), stem)
            for stem, ending in _cuts(word)
            if ending in self._endings
            and self._forms[stem] > max(1, self._forms[word] - 1)
            and (len(letters(stem)) >= SHORTEST_STEM or stem in self._words)
        ]
        return self.of(max(options)[1]) if options else word


def letters(word: str) -> str:
    """Hangul writes several letters as one sign."""
    return unicodedata.normalize("NFD", word) if "가" <= word[:1] <= "힣" else word


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    for cut in range(max(1, len(word) - LONGEST_ENDING), len(word)):
        if len(letters(word[:cut])) > 1:
            yield word[:cut], word[cut:]
