"""How Numba kernels are compiled: cached on disk, and without the GIL so that the encoder's threads run beside them."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, without the "no NaN, no inf" flags: depth images hold both.
_FAST = {"nsz", "arcp", "contract", "reassoc", "afn"}


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "fastmath": _FAST}
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install, and no home to write to, as in a container
        _warn_uncached()
        compiled = njit(**options)(function)
    return cast(Function, compiled)


@cache
def _warn_uncached() -> None:
    warnings.warn("kernels are compiled anew in each run; set NUMBA_CACHE_DIR to a writable folder", stacklevel=1)


def kernel(function: Function) -> Function:
    return _compiled(function, _nrt=True)


def lean(function: Function) -> Function:
    """A kernel that makes no arrays. It does not count references, which is dear when it handles tuples of arrays."""
    return _compiled(function, _nrt=False)


def inline(function: Function) -> Function:
    """A lean helper for kernels, inlined so that a call in an inner loop costs nothing."""
    return _compiled(function, _nrt=False, forceinline=True)
