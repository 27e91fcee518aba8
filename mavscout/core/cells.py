"""Whole-number cell coordinates packed into one integer, for sets, sorting and hashing."""

import numpy as np

from mavscout.core.kernel import inline, kernel

_BITS = 20
_HALF = 1 << (_BITS - 1)
_MASK = (1 << _BITS) - 1


@inline
def pack(x: int, y: int, z: int) -> int:
    """A non-negative key. Coordinates wrap at half a million cells from the origin."""
    return ((x + _HALF) & _MASK) << (2 * _BITS) | ((y + _HALF) & _MASK) << _BITS | (z + _HALF) & _MASK


@kernel
def cell_keys(points: np.ndarray, size: float) -> np.ndarray:
    """The key of the cell, `size` on a side, that holds each of (n, 3) points."""
    keys = np.empty(len(points), np.int64)
    for i in range(len(points)):
        x, y, z = points[i, 0] / size, points[i, 1] / size, points[i, 2] / size
        keys[i] = pack(int(np.floor(x)), int(np.floor(y)), int(np.floor(z)))
    return keys


def unpack(keys: np.ndarray) -> np.ndarray:
    """(n, 3) cell coordinates."""
    return np.stack(unpack_axes(keys), -1)


@kernel
def unpack_axes(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (keys >> (2 * _BITS)) - _HALF, (keys >> _BITS & _MASK) - _HALF, (keys & _MASK) - _HALF


def box_offsets(reach: int) -> np.ndarray:
    """(n, 3): the cells within `reach` of the origin on every axis."""
    return np.indices((2 * reach + 1,) * 3).reshape(3, -1).T.copy() - reach
