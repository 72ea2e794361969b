"""Keeping other sites' pages out, although the browser that shows them can reach the server."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler
from grpc import StatusCode

from tfpivot.deploy.server.service import Failure

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def own_names(host: str, allowed: Iterable[str]) -> set[str]:
    """The names by which a server that listens on `host` may be called, beside any address."""
    names = {"localhost", host, *allowed}
    if host != "localhost" and not (_is_address(host) and ipaddress.ip_address(host).is_loopback):
        machine = socket.gethostname()
        short = machine.partition(".")[0]
        names |= {machine, short, f"{short}.local", socket.getfqdn()}
    return {_host_name(name) for name in names} - {""}


def keep_other_sites_out(application: web.Application, names: set[str]) -> None:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        _check_host(request, names)
        _check_origin(request)
        return await handler(request)

    application.middlewares.append(guard)
    application.on_response_prepare.append(_add_headers)


def _check_host(request: web.Request, names: set[str]) -> None:
    """A site can point its own name at this machine, and its page then counts as same-origin."""
    name = _host_name(request.headers.get("Host", "localhost"))
    if name in names or _is_address(name):
        return
    # A browser names the origin of every POST, so this is a program, perhaps behind a proxy.
    is_a_program = request.method == "POST" and "Origin" not in request.headers
    if is_a_program and request.path.startswith("/v1/"):
        return
    raise Failure(
        StatusCode.PERMISSION_DENIED,
        f"This server does not answer to the name {name!r}. Use its IP address, or start it with "
        "--allow-host and that name.",
    )


def _check_origin(request: web.Request) -> None:
    """Browsers send Sec-Fetch-Site to localhost and over HTTPS only, but Origin with any POST."""
    headers = request.headers
    if "Sec-Fetch-Site" in headers:
        follows_a_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        is_ours = headers["Sec-Fetch-Site"] in ("same-origin", "none") or follows_a_link
    elif "Origin" in headers:
        is_ours = headers["Origin"].partition("://")[2].lower() == request.host.lower()
    else:
        is_ours = True
    if not is_ours:
        raise Failure(StatusCode.PERMISSION_DENIED, "Another site's page may not call this server.")


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)


def _host_name(authority: str) -> str:
    try:
        return (urlsplit(f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
