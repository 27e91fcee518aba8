"""The page's HTML elements, kept the same in every tab. `page.js` is the other end.

viser's own widgets keep only their latest pending message, so a busy tab loses clicks and keystrokes. Here each event
is one message, on a socket of its own, and they arrive in order.
"""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep
from typing import Any, NamedTuple

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

_POLL = 0.03
"""How often a tab is told of changes (s)."""
_FLUSH_TIMEOUT = 2.0
_Properties = dict[tuple[str, str], str | bool]
"""By an element's id and the property's name in JavaScript."""


class Event(NamedTuple):
    """The operator has changed an input, pressed a button or submitted a form."""

    name: str
    """The input's id, or the button's name."""
    value: Any
    """Text, or whether a box is checked."""
    viewport: int | None = None
    """The id of the viser client in the same tab, once that has connected."""


class Document:
    """Any thread may read and set properties. Handlers are called on the server's thread, and must be quick."""

    def __init__(self) -> None:
        self._properties: _Properties = {}
        self._inputs: dict[str, tuple[str, str]] = {}
        self._handlers: dict[str, Callable[[Event], None]] = {}
        self._shown: dict[ServerConnection, _Properties] = {}
        """What each tab has."""

    def __getitem__(self, name: str) -> Any:
        """An input's value."""
        return self._properties[self._inputs[name]]

    def __setitem__(self, name: str, value: str | bool) -> None:
        """Only an input that has been given a value takes the operator's."""
        self._inputs[name] = name, "checked" if isinstance(value, bool) else "value"
        self._properties[self._inputs[name]] = value

    def set(self, element: str, **properties: str | bool) -> None:
        self._properties.update({(element, name): value for name, value in properties.items()})

    def on(self, name: str, handler: Callable[[Event], None]) -> None:
        """It replaces an earlier handler."""
        self._handlers[name] = handler

    def dispatch(self, event: Event) -> None:
        """An event that the page cannot have sent raises `LookupError`, `TypeError` or `ValueError`."""
        if not isinstance(event.value, type(self[event.name]) if event.name in self._inputs else str):
            raise TypeError(f"{event.name} cannot take {event.value!r}")
        if event.name in self._handlers:
            self._handlers[event.name](event)
        if event.name in self._inputs:
            self[event.name] = event.value

    def flush(self) -> None:
        """Wait a moment, until every tab has been sent all."""
        end = monotonic() + _FLUSH_TIMEOUT
        while any(shown != self._properties for shown in list(self._shown.values())) and monotonic() < end:
            sleep(_POLL)

    async def serve(self, connection: ServerConnection) -> None:
        """One tab, until it closes or sends nonsense."""
        shown = self._shown[connection] = {}
        received = 0
        try:
            while True:
                with suppress(TimeoutError):
                    event = Event(**json.loads(await asyncio.wait_for(connection.recv(), _POLL)))
                    self.dispatch(event)
                    received += 1
                    if event.name in self._inputs:
                        shown[self._inputs[event.name]] = event.value
                changed = {key: value for key, value in self._properties.copy().items() if shown.get(key) != value}
                if changed:
                    changes = [[*key, value] for key, value in changed.items()]
                    await connection.send(json.dumps({"received": received, "changes": changes}))
                    shown.update(changed)
        except ConnectionClosed, LookupError, TypeError, ValueError:
            return
        finally:
            del self._shown[connection]
