"""Judging a pair of translators with no parallel text."""

import math
from collections.abc import Iterator

import regex

from tfpivot.corpus.contents import Corpus, Direction, signature_name
from tfpivot.scoring.metrics import chrf
from tfpivot.training.generation import Generator
from tfpivot.training.method import DEV_SENTENCES, fixed_sample, sample_lines
from tfpivot.training.stage import Validation

FLUENCY_SENTENCES = 50_000
_TOKEN = regex.compile(r"\p{Han}|[\p{L}\p{M}]+|\S")


class RoundTrip:
    """Held-out text should come back from the other language as it left, and should look like
    that language on the way. Copying passes the first test and babbling the second, so the score
    is their geometric mean."""

    def __init__(self, generator: Generator, corpus: Corpus, directions: list[Direction]) -> None:
        self._generator, self._directions = generator, directions
        self._held_out, self._seen = {}, {}
        for language, _ in directions:
            texts = fixed_sample(corpus.training_text(language), FLUENCY_SENTENCES)
            held_out = [caption.text for caption in corpus.dev_captions.get(language, [])]
            self._held_out[language] = fixed_sample(held_out or texts, DEV_SENTENCES)
            self._seen[language] = {pair for text in texts for pair in _word_pairs(text)}

    def __call__(self) -> Validation:
        result = Validation(0.0, {})
        for source, target in self._directions:
            name, texts = signature_name((source, target)), self._held_out[source]
            there = self._generator.texts((source, target), texts)
            back = self._generator.texts((target, source), there)
            familiar = [pair in self._seen[target] for text in there for pair in _word_pairs(text)]
            returned, fluency = chrf(back, texts), 100 * sum(familiar) / len(familiar)
            result.values |= {f"dev/round_trip/{name}": returned, f"dev/fluency/{name}": fluency}
            result.samples[f"translations/{name}"] = sample_lines(texts, there)
            result.score += math.sqrt(returned * fluency) / len(self._directions)
        result.values["dev/unsupervised_score"] = result.score
        return result


def _word_pairs(text: str) -> Iterator[tuple[str, str]]:
    tokens = _TOKEN.findall(text.lower())
    return zip(["", *tokens], [*tokens, ""], strict=True)
