"""Arrays that grow."""

import numpy as np


def grown(array: np.ndarray, size: int) -> np.ndarray:
    """The rows of `array`, then zeros up to `size`. The system maps the zeros' pages only once they are written."""
    larger = np.zeros((size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
