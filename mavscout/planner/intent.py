"""What a planner means to do, for those who watch."""

from typing import NamedTuple

import numpy as np


class Intent(NamedTuple):
    """A planned path, and the viewpoints that it was chosen from."""

    path: np.ndarray
    """(n, 3)."""
    candidates: np.ndarray
    """(m, 3): the positions of the viewpoints that were last compared."""
    yaws: np.ndarray
    """(m,)."""
    utilities: np.ndarray
    """(m,), in a unit of the planner's own."""
