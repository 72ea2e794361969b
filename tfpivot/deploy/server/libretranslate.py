"""LibreTranslate's routes, which Weblate, OmegaT and many other tools can call."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from grpc import StatusCode

from tfpivot import documents
from tfpivot.corpus.contents import Direction
from tfpivot.deploy.refusals import Refusal, checked_text
from tfpivot.deploy.server import languages
from tfpivot.deploy.server.corrections import append_correction
from tfpivot.deploy.server.http import form_or_json, text_field
from tfpivot.deploy.server.service import Failure, Service, invalid
from tfpivot.deploy.server.translators import Translators
from tfpivot.deploy.translator import Translator
from tfpivot.text import limits

log = logging.getLogger(__name__)

# Weblate saves its settings only if this is answered, whatever languages the server has.
WEBLATE_PROBE = ("en", "de", ["test"])
ALTERNATIVES_TEXT_CHARACTERS = 500  # a longer text gets none: they multiply its cost


class LibreTranslate:
    def __init__(self, service: Service, translators: Translators, corrections: Path | None):
        self._versions = service.versions
        self._translators = translators
        self._corrections = corrections

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/languages", self._languages),
            web.post("/translate", self._translate),
            web.post("/detect", self._detect),
            web.post("/suggest", self._suggest),
        ]

    @property
    def _directions(self) -> list[Direction]:
        return self._versions.manifest.directions

    async def _languages(self, _: web.Request) -> web.Response:
        return web.json_response(
            [
                {
                    "code": languages.tag_of(language),
                    "name": languages.name_of(language),
                    "targets": [languages.tag_of(b) for a, b in self._directions if a == language],
                }
                for language in languages.languages_of(self._directions)
            ]
        )

    async def _translate(self, request: web.Request) -> web.Response:
        fields = await form_or_json(request)
        texts = _texts(fields)
        source, target = text_field(fields, "source"), text_field(fields, "target")
        try:
            candidates = languages.fitting_directions(self._directions, source, target)
        except Failure:
            if (source, target, texts) == WEBLATE_PROBE:
                return web.json_response({"translatedText": fields["q"]})
            raise
        work = partial(_translations, candidates, texts, _is_html(fields), _alternatives(fields))
        columns = await self._translators.run(work)
        if source != "auto":
            del columns["detectedLanguage"]
        if isinstance(fields["q"], str):
            return web.json_response({name: column[0] for name, column in columns.items()})
        return web.json_response(columns)

    async def _detect(self, request: web.Request) -> web.Response:
        text = text_field(await form_or_json(request), "q")
        one_per_source = list(dict(self._directions).items())
        likeliest = await self._translators.run(
            lambda translator: languages.likeliest_directions(translator, one_per_source, text)
        )
        return web.json_response([_detection(likeliest)])

    async def _suggest(self, request: web.Request) -> web.Response:
        if self._corrections is None:
            raise Failure(
                StatusCode.PERMISSION_DENIED,
                "This server takes no corrections. Start it with --corrections FILE.",
            )
        fields = await form_or_json(request)
        text, correction = _correction_side(fields, "q"), _correction_side(fields, "s")
        source, target = text_field(fields, "source"), text_field(fields, "target")
        direction, *others = languages.fitting_directions(self._directions, source, target)
        if others:
            raise invalid("A correction needs its source language; auto will not do")
        try:
            await asyncio.to_thread(
                append_correction, self._corrections, direction, text, correction
            )
        except OSError as error:
            log.error("A correction could not be saved: %s", error)
            raise Failure(
                StatusCode.INTERNAL, f"The correction was not saved ({error.strerror})."
            ) from None
        return web.json_response({"success": True})


def _translations(
    candidates: list[Direction],
    texts: list[str],
    is_html: bool,
    alternatives: int,
    translator: Translator,
) -> dict[str, list[Any]]:
    """The reply's fields, each with an entry per text."""
    likeliest = [languages.likeliest_directions(translator, candidates, text) for text in texts]
    asked = [(directions[0], text) for directions, text in zip(likeliest, texts, strict=True)]
    translate = _translate_html if is_html else _translate_plain
    found: dict[tuple[Direction, str], str] = {}
    for direction in candidates:
        own = [text for chosen, text in asked if chosen == direction]
        for text, translation in zip(own, translate(translator, own, direction), strict=True):
            found[direction, text] = translation
    columns: dict[str, list[Any]] = {
        "translatedText": [found[each] for each in asked],
        "detectedLanguage": [_detection(directions) for directions in likeliest],
    }
    if alternatives:
        columns["alternatives"] = [
            [] if is_html else _others(translator, *each, found[each], alternatives)
            for each in asked
        ]
    return columns


def _translate_plain(translator: Translator, texts: list[str], direction: Direction) -> list[str]:
    translations = translator.translate(texts, direction)
    _raise_first([translation.refusal for translation in translations])
    return [translation.text for translation in translations]


def _translate_html(translator: Translator, texts: list[str], direction: Direction) -> list[str]:
    translate = partial(translator.translate, direction=direction)
    drafts = [documents.draft("q.html", text.encode(), translate, direction) for text in texts]
    _raise_first([remark.refusal for draft in drafts for remark in draft.remarks])
    return [draft.content.decode() for draft in drafts]


def _raise_first(refusals: list[str | None]) -> None:
    """These clients read no flags, and would take an empty text for a translation."""
    if reason := next(filter(None, refusals), None):
        raise invalid(f"A text was refused: {reason}")


def _others(
    translator: Translator, direction: Direction, text: str, best: str, count: int
) -> list[str]:
    if len(text) > ALTERNATIVES_TEXT_CHARACTERS:
        return []
    (found,) = translator.alternatives([text], direction, count + 1)
    return [other for other in dict.fromkeys(each.text for each in found) if other != best][:count]


def _detection(likeliest: Sequence[Direction]) -> dict[str, Any]:
    """The confidence is shared evenly among the model's languages that were not ruled out."""
    return {"language": languages.tag_of(likeliest[0][0]), "confidence": 100 // len(likeliest)}


def _texts(fields: Mapping[str, Any]) -> list[str]:
    texts = fields.get("q")
    if not isinstance(texts, list):
        texts = [text_field(fields, "q")]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise invalid("q must be a text or a list of texts")
    if len(texts) > limits.MAX_BATCH_TEXTS:
        raise invalid(f"q may hold {limits.MAX_BATCH_TEXTS:,} texts, not {len(texts):,}")
    try:
        size = sum(len(text.encode()) for text in texts)
    except UnicodeEncodeError:
        raise invalid("q is not valid Unicode") from None
    if size > limits.MAX_REQUEST_BYTES:
        raise invalid(f"q may hold {limits.MAX_REQUEST_BYTES:,} bytes of text")
    return texts


def _is_html(fields: Mapping[str, Any]) -> bool:
    kind = fields.get("format") or "text"
    if kind not in ("text", "html"):
        raise invalid("format must be text or html")
    return kind == "html"


def _alternatives(fields: Mapping[str, Any]) -> int:
    most = limits.MAX_ALTERNATIVES - 1
    count = str(fields.get("alternatives") or 0)
    if count not in map(str, range(most + 1)):
        raise invalid(f"alternatives must be a whole number from 0 to {most}")
    return int(count)


def _correction_side(fields: Mapping[str, Any], name: str) -> str:
    text = text_field(fields, name).strip()
    if not text:
        raise invalid(f"{name} is empty")
    try:
        checked_text(text)
    except Refusal as refusal:
        raise invalid(f"{name}: {refusal}") from None
    return text
