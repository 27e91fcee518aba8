"""A memory of places that moves with the map when a loop is closed."""

from collections.abc import Callable

import numpy as np

from mavscout.mapping.map import Correction, Map


class AnchoredPlaces:
    """Positions with headings. Each hangs on the submap that was the newest when it was added, and moves with it."""

    def __init__(self, map: Map, on_move: Callable[[], None] = lambda: None) -> None:
        """`on_move` is called after a correction has moved them."""
        self._map = map
        self._on_move = on_move
        self._batches: list[tuple[int, np.ndarray]] = []
        map.on_correction(self._move)

    def add(self, positions: np.ndarray, yaw: float = 0.0) -> None:
        """One position, or (n, 3)."""
        positions = np.atleast_2d(positions)
        rows = np.column_stack([positions, np.full(len(positions), yaw)])
        self._batches.append((len(self._map.submaps) - 1, rows))

    @property
    def positions(self) -> np.ndarray:
        """(n, 3), in the order in which they were added."""
        return self._rows()[:, :3]

    @property
    def yaws(self) -> np.ndarray:
        return self._rows()[:, 3]

    def _rows(self) -> np.ndarray:
        return np.concatenate([np.zeros((0, 4)), *(rows for _, rows in self._batches)])

    def _move(self, correction: Correction) -> None:
        for submap, rows in self._batches:
            T_new_old = correction.submaps[max(submap, 0)]
            rows[:, :3] = T_new_old.apply(rows[:, :3])
            rows[:, 3] += T_new_old.yaw
        self._on_move()
