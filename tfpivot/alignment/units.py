"""A language's text as units for the lexicon: words, parts of compounds, or, where a script has
no spaces, subwords."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

import regex
import sentencepiece

_LETTERS = r"[\p{L}\p{M}\u200c\u200d]"
# An apostrophe goes with its short side: l'|homme, man|'s.
_TOKEN = regex.compile(
    rf"{_LETTERS}{{1,2}}['’](?={_LETTERS}{{2}})|(?<={_LETTERS})['’]{_LETTERS}{{1,2}}\b"
    rf"|{_LETTERS}+(?:-{_LETTERS}+)*|\p{{N}}+(?:[.,:]\p{{N}}+)*|\S"
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")

WHOLE_WORD_COUNT = 6  # a word seen this often is never split
SHORTEST_PART = 4
LONGEST_COMPOUND = 40
SUBWORDS = 4000


class Segmenter:
    """Learns from one language's text how to cut it into lower-case units and write them back."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._subwords = _learn_subwords(texts)
        forms: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._glued_left: Counter[str] = Counter()
        self._glued_right: Counter[str] = Counter()
        for text in texts:
            spans = self._spans(text)
            for n, (start, end) in enumerate(spans):
                token = text[start:end]
                unit = token.lower()
                self._counts[unit] += 1
                self._glued_left[unit] += n > 0 and spans[n - 1][1] == start
                self._glued_right[unit] += (
                    n + 1 < len(spans) and spans[n + 1][0] == end and text[end].isalnum()
                )
                if n:  # a first word says nothing of its usual case
                    forms[token] += 1
        self._usual = {form.lower(): form for form, _ in reversed(forms.most_common())}
        self._capitalises = sum(text[:1].isupper() for text in texts) > len(texts) / 2
        self.mean_length = sum(map(len, texts)) / len(texts)
        self.parts = cache(self._parts)

    def tokens(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self._spans(text)]

    def units(self, text: str) -> list[str]:
        return [part for token in self.tokens(text) for part in self.parts(token.lower())]

    def form(self, unit: str) -> str:
        return self._usual.get(unit, unit)

    def count(self, unit: str) -> int:
        return self._counts[unit]

    def is_rare(self, unit: str) -> bool:
        return self._counts[unit] < WHOLE_WORD_COUNT

    def join(self, forms: Iterable[str]) -> str:
        pieces, glue = [], True
        for form in forms:
            unit = form.lower()
            half = self._counts[unit] / 2
            pieces.append(form if glue or self._glued_left[unit] > half else f" {form}")
            glue = self._glued_right[unit] > half
        text = "".join(pieces)
        return text[:1].upper() + text[1:] if self._capitalises else text

    def _spans(self, text: str) -> list[tuple[int, int]]:
        spans = []
        for match in _TOKEN.finditer(text):
            if self._subwords and _UNSPACED.search(match[0]):
                start = match.start()
                for piece in self._subwords.encode(match[0], out_type=str):
                    spans.append((start, start + len(piece)))
                    start += len(piece)
            else:
                spans.append(match.span())
        return spans

    def _parts(self, word: str) -> tuple[str, ...]:
        """A rare word as two commoner ones and up to two linking letters."""
        if not self.is_rare(word) or len(word) > LONGEST_COMPOUND:
            return (word,)
        if "-" in word[1:]:
            return tuple(part for piece in word.split("-") for part in self.parts(piece))
        best: tuple[str, ...] = (word,)
        best_count = max(self._counts[word], 2) + 0.0
        for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1):
            for link in range(min(2, cut - SHORTEST_PART) + 1):
                head, tail = word[: cut - link], word[cut:]
                count = math.sqrt(self._counts[head] * self._counts[tail]) / (1 + link)
                if count > best_count and word.isalpha():
                    best, best_count = (head, tail), count
        return best


def _learn_subwords(texts: Sequence[str]) -> sentencepiece.SentencePieceProcessor | None:
    runs = [
        run
        for text in texts
        if _UNSPACED.search(text)
        for run in _TOKEN.findall(text)
        if _UNSPACED.search(run)
    ]
    if len(runs) < len(texts) / 2:
        return None
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(runs),
        model_writer=model,
        vocab_size=SUBWORDS + len(set("".join(runs))),
        hard_vocab_limit=False,
        character_coverage=1.0,
        max_sentencepiece_length=3 if regex.search(r"\p{Han}", "".join(runs[:100])) else 8,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
