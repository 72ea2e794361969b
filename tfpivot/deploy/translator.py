"""Translating any number of texts with an export, on disk or behind a server."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

import regex

from tfpivot import runtime
from tfpivot.corpus.contents import Direction, signature_name
from tfpivot.deploy.model import Answer, Model
from tfpivot.deploy.refusals import Refusal, checked_text, isolating_refusals
from tfpivot.deploy.translation import Translation
from tfpivot.deploy.versions import resolve_version, verified_manifest
from tfpivot.errors import UserError
from tfpivot.text import flags, limits

# Where a text that costs too much for one call is cut: between lines, sentences or words.
_BOUNDARIES = [
    regex.compile(pattern)
    for pattern in (r"(?<=\S)[^\S\n]*\n\s*(?=\S)", r"(?<=\p{STerm})\s+(?=\S)", r"(?<=\S)\s+(?=\S)")
]


class Translator:
    """A refused text gets an empty translation with the reason, and never fails its neighbours."""

    def __init__(
        self,
        model: Model,
        directions: list[Direction],
        request_texts: int = limits.MAX_BATCH_TEXTS,
        request_bytes: int = limits.MAX_REQUEST_BYTES,
    ) -> None:
        self.directions = directions
        self._model = model
        self._request_texts = request_texts
        self._request_bytes = request_bytes

    def translate(self, texts: Sequence[str], direction: Direction) -> list[Translation]:
        signature = self._signature(direction)
        found = self._answer(
            texts, lambda request: [[best] for best in self._model.translate(signature, request)]
        )
        return [best for (best,) in found]

    def alternatives(
        self, texts: Sequence[str], direction: Direction, count: int
    ) -> list[list[Translation]]:
        """For each text, from one to `count` translations, best first."""
        check_alternatives(count)
        signature = self._signature(direction)
        found = self._answer(
            texts, lambda request: self._model.alternatives(signature, request, count)
        )
        return [[best, *(t for t in rest if t.score > -math.inf)] for best, *rest in found]

    def close(self) -> None:
        self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _signature(self, direction: Direction) -> str:
        return signature_name(choose_direction(self.directions, *direction))

    def _answer(
        self, texts: Sequence[str], ask: Callable[[Sequence[bytes]], list[list[Answer]]]
    ) -> list[list[Translation]]:
        if isinstance(texts, str):
            raise TypeError("expected a sequence of texts, not one string")
        answers: dict[int, list[Translation]] = {}
        fit: dict[int, bytes] = {}
        for place, text in enumerate(texts):
            try:
                fit[place] = checked_text(text)
            except Refusal as refusal:
                answers[place] = [Translation.refused(str(refusal))]
        for places in self._requests(fit):
            replies = isolating_refusals(ask, [fit[place] for place in places])
            for place, reply in zip(places, replies, strict=True):
                if isinstance(reply, Refusal):
                    answers[place] = [Translation.refused(str(reply))]
                else:
                    answers[place] = [Translation.of(answer) for answer in reply]
        for place, (best, *_) in answers.items():
            if flags.TOO_COSTLY in best.flags and len(texts[place]) > 1:
                start, gap, end = _halves(texts[place])
                ranks = zip(*self._answer([start, end], ask), strict=False)
                answers[place] = [_joined(first, gap, second) for first, second in ranks]
        return [answers[place] for place in range(len(texts))]

    def _requests(self, texts: dict[int, bytes]) -> Iterator[list[int]]:
        """Texts of like length go together, which leaves the graph less to pad."""
        places: list[int] = []
        size = 0
        for place in sorted(texts, key=lambda place: len(texts[place])):
            size += len(texts[place])
            if len(places) == self._request_texts or size > self._request_bytes:
                yield places
                places, size = [], len(texts[place])
            places.append(place)
        if places:
            yield places


def open_translator(model: str | Path) -> Translator:
    """`model` is a run, its export/ folder, one version, or grpc://host:port/name."""
    if is_remote(model):
        address = _parse_address(str(model))
        from tfpivot.deploy import client

        remote = client.RemoteModel(*address)
        return Translator(remote, remote.directions, client.REQUEST_TEXTS, client.REQUEST_BYTES)
    version = resolve_version(model)
    directions = verified_manifest(version).directions
    runtime.start_tensorflow_for_small_ops()
    from tfpivot.deploy.saved_model import SavedModel

    return Translator(SavedModel(version), directions)


def is_remote(model: str | Path) -> bool:
    return "://" in str(model)


def choose_direction(
    known: Sequence[Direction], source: str | None, target: str | None
) -> Direction:
    """The one known direction that fits. A language left out fits any."""
    source, target = (code and code.lower().replace("_", "-") for code in (source, target))
    fitting = [(a, b) for a, b in known if source in (None, a) and target in (None, b)]
    if len(fitting) == 1:
        return fitting[0]
    choices = "; ".join(f"--from {a} --to {b}" for a, b in fitting or known)
    if fitting:
        raise UserError(f"The model has several directions. Choose one of: {choices}")
    asked = (f" from {source}" if source else "") + (f" to {target}" if target else "")
    raise UserError(f"The model does not translate{asked}. It has: {choices}")


def check_alternatives(count: int) -> None:
    if not 1 <= count <= limits.MAX_ALTERNATIVES:
        raise UserError(f"Ask for 1 to {limits.MAX_ALTERNATIVES} alternatives, not {count}.")


def _halves(text: str) -> tuple[str, str, str]:
    """Cut at the white space nearest the middle, which is the second of the three parts."""
    middle = len(text) // 2
    for boundary in _BOUNDARIES:
        if gaps := [gap.span() for gap in boundary.finditer(text)]:
            start, end = min(gaps, key=lambda gap: abs(gap[0] - middle))
            return text[:start], text[start:end], text[end:]
    return text[:middle], "", text[middle:]


def _joined(first: Translation, gap: str, second: Translation) -> Translation:
    if first.refusal or second.refusal:
        return first if first.refusal else second
    both = tuple(dict.fromkeys(first.flags + second.flags))
    return Translation(first.text + gap + second.text, (first.score + second.score) / 2, None, both)


def _parse_address(url: str) -> tuple[str, str]:
    match = regex.fullmatch(r"grpc://([^/\s@]+:[0-9]{1,5})/([^/\s]+)/?", url)
    if match is None:
        raise UserError(
            f"{url}: write a server as grpc://host:port/name, such as grpc://127.0.0.1:8500/tfpivot"
        )
    return match[1], match[2]
