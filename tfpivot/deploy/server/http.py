"""The REST port: listening, receiving a body, and answering a failure as JSON."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from grpc import StatusCode

from tfpivot.deploy.server.service import MAX_MESSAGE_BYTES, Failure, invalid, stalled_upload
from tfpivot.errors import UserError

log = logging.getLogger(__name__)

Body = TypeVar("Body")

# An upload has stalled when it gains fewer bytes than this in so many seconds.
STALL_BYTES = 1_000
STALL_SECONDS = 15.0
IDLE_SECONDS = 30.0  # for a connection with no request, or with half its headers

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.DEADLINE_EXCEEDED: 408,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}


_UNREADABLE = (web.RequestPayloadError, HttpProcessingError)
# A client that sends such a request is told so; aiohttp would also log a traceback for each.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], _UNREADABLE)))


def new_application() -> web.Application:
    return web.Application(client_max_size=MAX_MESSAGE_BYTES, middlewares=[_failures_as_json])


@asynccontextmanager
async def serving_http(
    application: web.Application, host: str, port: int, grace_seconds: float
) -> AsyncIterator[int]:
    """Yields the port in use."""
    runner = web.AppRunner(
        application,
        logger=log,
        access_log=None,
        handler_cancellation=True,
        keepalive_timeout=IDLE_SECONDS,
        shutdown_timeout=grace_seconds,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}:{port} ({error.strerror}). "
                "Choose another --rest-port or --host."
            ) from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def received(request: web.Request, reading: Awaitable[Body]) -> Body:
    """What `reading` makes of the request's body, unless that stalls or cannot be decoded."""
    task = asyncio.ensure_future(reading)
    try:
        while not task.done():
            before = request.content.total_bytes
            await asyncio.wait([task], timeout=STALL_SECONDS)
            if not task.done() and request.content.total_bytes - before < STALL_BYTES:
                raise stalled_upload()
        return task.result()
    except (*_UNREADABLE, ValueError, LookupError) as error:
        raise invalid(f"The body cannot be read: {' '.join(str(error).split())}") from None
    finally:
        task.cancel()


async def json_object(request: web.Request) -> dict[str, Any]:
    raw = await received(request, request.read())
    try:
        body = json.loads(raw.decode())
    except (ValueError, RecursionError) as error:
        raise invalid(f"JSON Parse error: {error}") from None
    if not isinstance(body, dict):
        raise invalid("The body must be a JSON object")
    return body


async def form_or_json(request: web.Request) -> Mapping[str, Any]:
    if request.content_type == "application/json":
        return await json_object(request)
    return await received(request, _form(request))


async def _form(request: web.Request) -> Mapping[str, Any]:
    if request.content_type == "multipart/form-data":
        return await request.post()
    # `post` would put replacement characters for bytes of another encoding.
    text, encoding = await request.text(), request.charset or "utf-8"
    return dict(parse_qsl(text, encoding=encoding, errors="strict", max_num_fields=100))


def text_field(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not value or not isinstance(value, str):
        raise invalid(f"Invalid request: {name} is missing, or is not a text")
    return value


@web.middleware
async def _failures_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Failure as failure:
        status, message = _HTTP_STATUS.get(failure.code, 500), str(failure)
    except web.HTTPClientError as error:
        status, message = error.status, error.text or error.reason
    except Exception:
        log.exception("%s %s failed", request.method, request.rel_url.raw_path)
        status, message = 500, "The server failed on this request; see its log."
    response = web.json_response({"error": message}, status=status)
    if not request.content.is_eof():
        response.force_close()
    return response
