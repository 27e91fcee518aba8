"""The far end of a `Bridge`: JSON requests in, named arrays out, until the parent goes."""

import io
import json
import os
import shutil
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import numpy as np


def serve(simulator: Callable[..., Any]) -> None:
    """The first request holds the arguments of `simulator`; each later one names a method of what that returned."""
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    connection = Connection(int(sys.argv[1]))
    served = None
    try:
        while True:
            method, arguments = json.loads(connection.recv_bytes())
            reply = io.BytesIO()
            if served is None:
                served = simulator(**arguments)
                np.savez(reply)
            else:
                np.savez(reply, **getattr(served, method)(**arguments))
            connection.send_bytes(reply.getvalue())
    except (EOFError, ConnectionError):
        _leave()


def _leave_with_parent() -> None:
    """Standard input closes however the parent ends, even by SIGKILL, and even in the middle of a request."""
    os.read(0, 1)
    _leave()


def _leave() -> NoReturn:
    shutil.rmtree(sys.argv[2], ignore_errors=True)
    os._exit(0)
