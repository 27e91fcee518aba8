"""Writing files so that none is ever left half written."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names `path` in the error of a full disk, which by itself names no file, or a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise OSError(error.errno, f"not saved: {os.strerror(error.errno).lower()}", str(path)) from None
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s name only once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with writing(path):
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """They take their names in order, and none does until all are written."""
    with writing(folder), ExitStack() as stack:
        for name, content in reversed(list(files.items())):
            file = stack.enter_context(replacing(folder / name))
            file.write(content)
            file.flush()
