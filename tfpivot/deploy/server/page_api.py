"""The page at /, and the routes that only its script calls."""

import base64
import hashlib
import threading
from functools import partial
from importlib.resources import files
from typing import Any

from aiohttp import web
from grpc import StatusCode

from tfpivot import documents
from tfpivot.corpus.contents import Direction
from tfpivot.deploy.refusals import Refusal, checked_text
from tfpivot.deploy.server import languages
from tfpivot.deploy.server.http import json_object, received, text_field
from tfpivot.deploy.server.quality import measured_quality
from tfpivot.deploy.server.segments import segmented_lines
from tfpivot.deploy.server.service import Failure, Service, invalid
from tfpivot.deploy.server.translators import Translators
from tfpivot.deploy.translator import Translator
from tfpivot.documents.drafting import MARKUP
from tfpivot.documents.formats import format_of
from tfpivot.text import flags, limits

MAX_DOCUMENT_BYTES = 10_000_000
DRAFTS_AT_ONCE = 4
REMARKS_SHOWN = 100

TABLE_EXTENSIONS = [
    extension
    for extension in documents.EXTENSIONS
    if (kind := format_of(f"file{extension}")) and kind.is_table
]
EXPLANATIONS = flags.EXPLANATIONS | {
    MARKUP: "It was translated in pieces, to keep its tags and placeholders."
}


class Page:
    def __init__(self, service: Service, translators: Translators, takes_corrections: bool):
        self._versions = service.versions
        self._translators = translators
        self._takes_corrections = takes_corrections
        self._drafts = threading.Semaphore(DRAFTS_AT_ONCE)
        self._html, self._policy = _assembled_page()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._page),
            web.get("/page/model", self._model),
            web.post("/page/translate", self._translate),
            web.post("/page/draft", self._draft),
        ]

    async def _page(self, _: web.Request) -> web.Response:
        headers = {"Content-Security-Policy": self._policy}
        return web.Response(text=self._html, content_type="text/html", headers=headers)

    async def _model(self, _: web.Request) -> web.Response:
        folder, manifest = self._versions.model.folder, self._versions.manifest
        directions = [
            {
                "source": _language(direction[0]),
                "target": _language(direction[1]),
                "quality": measured_quality(folder, manifest, direction),
            }
            for direction in manifest.directions
        ]
        return web.json_response(
            {
                "version": self._versions.number,
                "directions": directions,
                "explanations": EXPLANATIONS,
                "takesCorrections": self._takes_corrections,
                "extensions": documents.EXTENSIONS,
                "tableExtensions": TABLE_EXTENSIONS,
                "maxDocumentBytes": MAX_DOCUMENT_BYTES,
            }
        )

    async def _translate(self, request: web.Request) -> web.Response:
        direction = self._direction(request)
        text = text_field(await json_object(request), "text")
        try:
            checked_text(text)
        except Refusal:
            raise invalid(
                f"This box takes {limits.MAX_TEXT_BYTES:,} bytes of valid text. Save a longer text "
                "as a .txt file, and drop that below."
            ) from None
        lines = await self._translators.run(
            lambda translator: segmented_lines(translator, text, direction)
        )
        return web.json_response([[segment._asdict() for segment in line] for line in lines])

    async def _draft(self, request: web.Request) -> web.Response:
        direction = self._direction(request)
        name = text_field(request.query, "name")
        column, into = (request.query.get(key) or None for key in ("column", "into"))
        upload = request.clone(client_max_size=MAX_DOCUMENT_BYTES)
        content = await received(upload, upload.read())

        def work(translator: Translator) -> dict[str, Any]:
            if not self._drafts.acquire(blocking=False):
                raise Failure(
                    StatusCode.UNAVAILABLE,
                    f"{DRAFTS_AT_ONCE} documents are being drafted. Try again when one is done.",
                )
            try:
                translate = partial(translator.translate, direction=direction)
                return _reply(documents.draft(name, content, translate, direction, column, into))
            finally:
                self._drafts.release()

        return web.json_response(await self._translators.run(work))

    def _direction(self, request: web.Request) -> Direction:
        source, target = (text_field(request.query, key) for key in ("source", "target"))
        return languages.fitting_directions(self._versions.manifest.directions, source, target)[0]


def _language(code: str) -> dict[str, str]:
    return {
        "code": languages.tag_of(code),
        "name": languages.name_of(code),
        "dir": languages.writing_direction(code),
    }


def _reply(draft: documents.Draft) -> dict[str, Any]:
    return {
        "content": base64.b64encode(draft.content).decode(),
        "summary": str(draft.counts),
        "remarks": [remark._asdict() for remark in draft.remarks[:REMARKS_SHOWN]],
        "moreRemarks": len(draft.remarks[REMARKS_SHOWN:]),
    }


def _assembled_page() -> tuple[str, str]:
    """One file, and the policy that lets its own style and script run and nothing else."""
    folder = files(__package__) / "page"
    html = (folder / "page.html").read_text("utf-8")
    policy = ["default-src 'none'", "connect-src 'self'", "img-src data:"]
    policy += ["base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'"]
    for element, name in (("style", "page.css"), ("script", "page.js")):
        code = (folder / name).read_text("utf-8")
        html = html.replace(f"<{element}></{element}>", f"<{element}>{code}</{element}>")
        digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        policy.append(f"{element}-src 'sha256-{digest}'")
    return html, "; ".join(policy)
