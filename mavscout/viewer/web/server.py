"""viser's server, made to serve our page around its viewport, and to answer that page alone.

Any site that is open in a browser may try a WebSocket on 127.0.0.1, point its own name at that address, or show the
page in a frame. viser checks for none of these and has no hook, so ours is slipped into the call that starts it.
"""

import io
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from functools import partial
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import Any
from unittest.mock import patch

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from mavscout.core.errors import InputError
from mavscout.viewer.web.document import Document

LOOPBACK = "127.0.0.1"
FIRST_PORT = 8080
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "connect-src 'self' data: blob: ws://{host}; frame-ancestors 'none'"
)
_Hook = Callable[[ServerConnection, Request], Response | None]
_Handler = Callable[[ServerConnection], Awaitable[None]]
_VISER_PAGE = Path(viser.__file__).parent / "client" / "build" / "index.html"
_RELOAD = 5.0
"""A tab that is being reloaded comes back within this time (s)."""


class Server(viser.ViserServer):
    """It listens from when it is made until `close`."""

    def __init__(self, host: str = LOOPBACK, port: int | None = None) -> None:
        """Without a `port`, it takes the first free one from 8080; with 0, any."""
        self.is_private = _probe(host, port or 0)
        names = {"localhost"} | (set() if self.is_private else {socket.gethostname().lower(), socket.getfqdn().lower()})
        self.document = Document()
        self._pages: dict[str, str] = {}
        self._sockets = 0
        self._left_at: float | None = None
        """When a socket last closed."""

        def guarded(handler: _Handler, *arguments: Any, process_request: _Hook, **options: Any) -> serve:
            answer = _guard(partial(self._answer, process_request), names | {host.lower()})
            return serve(partial(self._connect, handler), *arguments, process_request=answer, **options)

        with patch("websockets.asyncio.server.serve", side_effect=guarded) as start, redirect_stdout(io.StringIO()):
            super().__init__(host, FIRST_PORT if port is None else port, "mavscout", verbose=False)
        if not start.called:
            self.close()
            raise InputError(f"viser {viser.__version__} cannot be closed to other sites; install version 1.1")
        self.on_client_connect(_tell_id)

    @property
    def has_tab(self) -> bool:
        return self._sockets > 0

    @property
    def is_abandoned(self) -> bool:
        """Whether its last tab has been closed, and not just reloaded."""
        return not self.has_tab and self._left_at is not None and monotonic() > self._left_at + _RELOAD

    @property
    def is_watched(self) -> bool:
        """Whether a tab is open, or may be in the middle of a reload."""
        return self.has_tab or (self._left_at is not None and not self.is_abandoned)

    @property
    def url(self) -> str:
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.get_host(), self.get_host())
        return f"http://{f'[{host}]' if ':' in host else host}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a tunnel to a public site, at any page's request."""

    def show(self, head: str, body: str) -> None:
        """HTML to put into viser's page, in place of its title and of its root element."""
        before, _, after = _VISER_PAGE.read_text("utf-8").rpartition('<div id="root"></div>')
        self.publish("/", "".join([before.replace("<title>Viser</title>", head, 1), body, after]))

    def publish(self, path: str, html: str) -> None:
        self._pages[path] = html

    def close(self) -> None:
        self.document.flush()
        with redirect_stdout(io.StringIO()):
            self.stop()

    def _answer(self, otherwise: _Hook, connection: ServerConnection, request: Request) -> Response | None:
        if "Upgrade" in request.headers or request.path not in self._pages:
            return otherwise(connection, request)
        response = connection.respond(HTTPStatus.OK, self._pages[request.path])
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        return response

    async def _connect(self, viewport: _Handler, connection: ServerConnection) -> None:
        """A tab has two sockets: the document's, which opens at once, and viser's."""
        assert connection.request is not None
        self._sockets += 1
        try:
            await (self.document.serve if connection.request.path == "/document" else viewport)(connection)
        finally:
            self._left_at = monotonic()
            self._sockets -= 1


def _tell_id(client: viser.ClientHandle) -> None:
    """`page.js` sends it with each event, so that a click moves the camera of its own tab."""
    client.gui.add_html(f'<i data-viewport="{client.client_id}"></i>')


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
