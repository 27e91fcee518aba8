"""viser's server, made to answer its own page alone.

Any site that is open in a browser may try a WebSocket on 127.0.0.1, point its own name at that address, or show the
page in a frame. viser checks for none of these and has no hook, so ours is slipped into the call that starts it.
"""

import io
import ipaddress
import socket
from collections.abc import Callable
from contextlib import redirect_stdout
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from mavscout.core.errors import InputError

LOOPBACK = "127.0.0.1"
FIRST_PORT = 8080
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "connect-src 'self' data: blob: ws://{host}; frame-ancestors 'none'"
)
_Hook = Callable[[ServerConnection, Request], Response | None]


class Server(viser.ViserServer):
    """It listens from when it is made until `close`."""

    def __init__(self, host: str = LOOPBACK, port: int | None = None) -> None:
        """Without a `port`, it takes the first free one from 8080; with 0, any."""
        self.is_private = _probe(host, port or 0)
        names = {"localhost"} | (set() if self.is_private else {socket.gethostname().lower(), socket.getfqdn().lower()})

        def guarded(*arguments: Any, process_request: _Hook, **options: Any) -> serve:
            return serve(*arguments, process_request=_guard(process_request, names | {host.lower()}), **options)

        with patch("websockets.asyncio.server.serve", side_effect=guarded) as start, redirect_stdout(io.StringIO()):
            super().__init__(host, FIRST_PORT if port is None else port, "mavscout", verbose=False)
        if not start.called:
            self.close()
            raise InputError(f"viser {viser.__version__} cannot be closed to other sites; install version 1.1")

    @property
    def url(self) -> str:
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.get_host(), self.get_host())
        return f"http://{f'[{host}]' if ':' in host else host}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel to a public site, at any page's request."""

    def close(self) -> None:
        with redirect_stdout(io.StringIO()):
            self.stop()


def _probe(host: str, port: int) -> bool:
    """Whether the address is for this machine alone. viser would wait for ever on one that it cannot have."""
    if not host.strip():
        raise InputError("--host is empty; leave it out to listen on this machine alone")
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return ipaddress.ip_address(probe.getsockname()[0]).is_loopback
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(f"cannot listen on {host}, port {port or FIRST_PORT}: {error}") from None


def _guard(answer: _Hook, names: set[str]) -> _Hook:
    def process(connection: ServerConnection, request: Request) -> Response | None:
        host = ",".join(request.headers.get_all("Host")).lower()
        origins = request.headers.get_all("Origin")
        if not _is_ours(host, names) or any(origin.lower() != f"http://{host}" for origin in origins):
            return connection.respond(HTTPStatus.FORBIDDEN, "mavscout answers only its own page.\n")
        if "?" in request.path:  # viser's parameters let a link hand the page to another server's scripts
            moved = connection.respond(HTTPStatus.SEE_OTHER, "")
            moved.headers["Location"] = "/"
            return moved
        response = answer(connection, request)
        if response is not None:
            response.headers["Content-Security-Policy"] = _POLICY.format(host=host)
        return response

    return process


def _is_ours(host: str, names: set[str]) -> bool:
    """Whether a Host header holds one of our names, or an address, which no other site can make its own."""
    name, colon, port = host.rpartition(":")
    name = name if colon and port.isdigit() else host
    try:
        return name in names or bool(ipaddress.ip_address(name.removeprefix("[").removesuffix("]")))
    except ValueError:
        return False
