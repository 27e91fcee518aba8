"""How Numba kernels are compiled: cached on disk, and without the GIL so that other threads run beside them."""

import numbers
import warnings
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.extending import is_jitted

# Everything that lets loops vectorise, without the "no NaN, no inf" flags: depth images hold both.
_FAST = {"nsz", "arcp", "contract", "reassoc", "afn"}


def _compiled[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    function.__qualname__ += f"_{_digest_of_imports(function)}"  # the cache is filed under this name
    options |= {"nogil": True, "error_model": "numpy", "fastmath": _FAST}
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install, and no home to write to, as in a container
        _warn_uncached()
        compiled = njit(**options)(function)
    return cast(Function, compiled)


def _digest_of_imports(function: Callable[..., Any]) -> str:
    """Numba notices edits to a kernel's own file, and not to the helpers and numbers that it takes from others."""
    parts: list[object] = []
    for name, value in function.__globals__.items():
        if is_jitted(value) and value.__module__ != function.__module__:
            parts.append((value.py_func.__qualname__, _source_digest(value.py_func.__code__.co_filename)))
        elif name.isupper() and isinstance(value, numbers.Number):
            parts.append((name, value))
    return f"{zlib.crc32(repr(parts).encode()):08x}"


@cache
def _source_digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


@cache
def _warn_uncached() -> None:
    warnings.warn("kernels are compiled anew in each run; set NUMBA_CACHE_DIR to a writable folder", stacklevel=1)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return _compiled(function, _nrt=True)


def lean[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that makes no arrays. It does not count references, which is dear when it handles tuples of arrays."""
    return _compiled(function, _nrt=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A lean helper for kernels, inlined so that a call in an inner loop costs nothing."""
    return _compiled(function, _nrt=False, forceinline=True)
