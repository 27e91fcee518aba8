"""A process that makes one call after another, and whose crash or hang costs only that call.

It lives on between calls, so that models and scenes load once. It ends when its parent does, even by kill -9.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, Any, NamedTuple, Protocol

from mavscout.core.errors import InputError
from mavscout.core.interruption import one_line

MAX_LOG_BYTES = 1 << 20
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


class Call(NamedTuple):
    function: Callable[..., Any]
    shared: bytes
    """The first argument, which is large and which many calls share."""
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    value: Any = None
    error: str | None = None
    """One line, if the call failed."""
    bad_input: bool = False
    log: str = ""
    """The end of what it printed."""


class Pool(Protocol):
    def map(self, calls: Iterable[Call]) -> Iterator[tuple[int, Reply]]:
        """Each call's number and reply, as they finish. It ends early when the pool is told to stop."""


class Worker:
    def __init__(self, cores: Iterable[int] = ()) -> None:
        self._cores = set(cores)
        self._process: subprocess.Popen[bytes] | None = None
        self._log = TemporaryFile(buffering=0)  # noqa: SIM115  (it lives as long as the worker)

    def call(self, call: Call) -> Reply:
        self._log.seek(0)
        self._log.truncate()
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
        process = self._process
        assert process.stdin is not None and process.stdout is not None
        try:
            _send(pickle.dumps(call), process.stdin)
            reply: Reply = pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            code, log = process.wait(), self._read_log()
            return Reply(error=_cause_of_death(code, log), log=log)
        return reply._replace(log=self._read_log())

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        """In a session of its own, so that Ctrl-C reaches the parent alone and is not taken for a crash."""
        process = subprocess.Popen(
            [sys.executable, "-u", "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        if self._cores and sys.platform == "linux":
            os.sched_setaffinity(process.pid, self._cores)
        return process

    def _read_log(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - MAX_LOG_BYTES, 0))
        return self._log.read().decode(errors="replace")


def allow(seconds: float) -> None:
    """Unless this is called again in time, print every thread's stack and exit. It works even inside native code."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)


def serve() -> None:
    """Calls come on standard input and replies go to standard output. The calls themselves get neither."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # a fork that kept the pipe open would hide this process's death
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    faulthandler.enable()
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                calls.put(pickle.load(requests))
        os._exit(0)

    Thread(target=listen, daemon=True).start()
    while True:
        _send(_answer(calls.get()), replies)


def _answer(request: bytes) -> Reply:
    try:
        function, shared, arguments = pickle.loads(request)
        return Reply(function(shared, *arguments))
    except BaseException as error:  # an agent may even call sys.exit()
        traceback.print_exc()
        return Reply(error=one_line(error), bad_input=isinstance(error, InputError))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _cause_of_death(code: int, log: str) -> str:
    if code == 1 and "Timeout (" in log:
        return "it hung: no frame came within the sweep's `timeout`"
    return f"its worker died: {signal.strsignal(-code) if code < 0 else f'exit status {code}'}"
