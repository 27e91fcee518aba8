"""How Numba kernels are compiled: cached on disk, and without the GIL so that the encoder's threads run beside them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, without the "no NaN, no inf" flags: depth images hold both.
_FAST = {"nsz", "arcp", "contract", "reassoc", "afn"}


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST)(function))


def inline(function: Function) -> Function:
    """A helper for kernels, inlined by LLVM so that a call in an inner loop costs nothing."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST, forceinline=True)(function))
