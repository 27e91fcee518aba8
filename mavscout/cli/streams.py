"""Standard output and error that outlive their terminal or pipe."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

_NO_READER = errno.EIO, errno.EPIPE


@contextmanager
def lasting_streams() -> Iterator[None]:
    """Within it, what is printed to a closed terminal or pipe is dropped, so that the work can still be saved."""
    output = cast(TextIO, _LastingStream(sys.stdout))
    errors = cast(TextIO, _LastingStream(sys.stderr))
    with redirect_stdout(output), redirect_stderr(errors):
        try:
            yield
        finally:
            with suppress(OSError):  # Python flushes again as it exits, and reports that
                output.flush()


class _LastingStream:
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115, PTH123

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._dropping():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    @contextmanager
    def _dropping(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _NO_READER:
                raise
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)
