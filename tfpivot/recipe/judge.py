"""The score that chooses checkpoints: dev chrF for a direction that has true pairs, and for any
other a score that needs no parallel text at all."""

import math
from collections.abc import Iterator
from functools import cache
from statistics import fmean

import regex

from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.scoring.metrics import chrf
from tfpivot.scoring.signs import PictureCheck
from tfpivot.training.method import DEV_SENTENCES, Method, fixed_sample, sample_lines
from tfpivot.training.stage import Validation

FLUENCY_SENTENCES = 50_000
_TOKEN = regex.compile(r"\p{Han}|[\p{L}\p{M}]+|\S")


class Judge:
    def __init__(self, method: Method) -> None:
        self._method, self._corpus = method, method.corpus
        self._familiar = cache(self._word_pairs_of)
        features = method.job.features
        self._pictures = PictureCheck(self._corpus, features) if features else None

    def __call__(self) -> Validation:
        wanted = self._method.config.directions
        result, scores, unsupervised = self._method.score_dev(wanted), [], []
        for direction in wanted:
            if self._corpus.parallel.count(direction) and self._corpus.dev.count(direction):
                scores.append(result.values[f"dev/chrf/{signature_name(direction)}"])
            elif direction[::-1] in self._method.networks:
                unsupervised.append(self._without_pairs(direction, result))
        if unsupervised:
            result.values["dev/unsupervised_score"] = fmean(unsupervised)
        result.score = fmean(scores + unsupervised or [0.0])
        return result

    def _without_pairs(self, direction: Direction, result: Validation) -> float:
        """Held-out text should come back from the other language as it left, and should look like
        that language on the way. Copying passes the first test and babbling the second. Two
        directions that agree on wrong words pass both, but no longer describe the pictures. So the
        score is the geometric mean of all that can be measured."""
        (source, target), name = direction, signature_name(direction)
        held_out = [caption.text for caption in self._corpus.dev_captions.get(source, [])]
        texts = fixed_sample(held_out or self._corpus.training_text(source), DEV_SENTENCES)
        there = self._method.generator.texts(direction, texts)
        back = self._method.generator.texts((target, source), there)
        familiar = self._familiar(target)
        fluency = 100 * fmean(pair in familiar for text in there for pair in _word_pairs(text))
        signs = {"round_trip": chrf(back, texts), "fluency": fluency}
        if self._pictures and (match := self._pictures.match(direction, texts, there)) is not None:
            signs["picture_match"] = max(0.0, match)
        result.values |= {f"dev/{sign}/{name}": value for sign, value in signs.items()}
        result.samples.setdefault(f"translations/{name}", sample_lines(texts, there))
        return math.prod(signs.values()) ** (1 / len(signs))

    def _word_pairs_of(self, language: str) -> set[tuple[str, str]]:
        texts = fixed_sample(self._corpus.training_text(language), FLUENCY_SENTENCES)
        return {pair for text in texts for pair in _word_pairs(text)}


def _word_pairs(text: str) -> Iterator[tuple[str, str]]:
    tokens = _TOKEN.findall(text.lower())
    return zip(["", *tokens], [*tokens, ""], strict=True)
