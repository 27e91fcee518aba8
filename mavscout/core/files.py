"""Writing files so that none is ever left half written, even by a power cut."""

import errno
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_CANNOT_FLUSH = errno.EINVAL, errno.ENOTSUP
"""What file systems say that have no such operation."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names `path` in the error of a full disk, which by itself names no file, or a temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise OSError(error.errno, f"not saved: {os.strerror(error.errno).lower()}", str(path)) from None
        raise


def flush(path: Path) -> None:
    """Waits until a file's content, or the names in a folder, are on the disk."""
    if sys.platform == "win32" and path.is_dir():  # it cannot open a folder
        return
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_FLUSH:
            raise
    finally:
        os.close(descriptor)


def make_folder(folder: Path, exist_ok: bool = True) -> None:
    """With its parents, and with each new name on the disk."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=exist_ok)
    for path in new:
        with suppress(PermissionError):  # a folder may be open to writing and not to reading
            flush(path.parent)


def move_into_place(source: Path, target: Path) -> None:
    """The content reaches the disk before the name does."""
    flush(source)
    source.replace(target)
    flush(target.parent)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s name only once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with writing(path):
            with partial.open("wb") as file:
                yield file
            move_into_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """They take their names in order, and none does until all are written."""
    with writing(folder), ExitStack() as stack:
        for name, content in reversed(list(files.items())):
            file = stack.enter_context(replacing(folder / name))
            file.write(content)
            file.flush()
