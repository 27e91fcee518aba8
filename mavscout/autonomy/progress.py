"""Where things move, the map never settles and some view is always tempting. This says when exploring is over."""

from collections import deque

import numpy as np

from mavscout.planner.pilot import Pilot
from mavscout.planner.views.openings import find_openings

_INTERVAL = 5.0
"""Between checks (s)."""
_WINDOW = 40.0, 30.0
"""Growth is measured over this long (s), or over the time to fly this far (m) if that is longer."""
_LEAST_GROWTH = 1.01
"""The factor by which the seen volume must grow in a window."""
_PATIENCE = 4
"""With openings left, it waits for this many windows: whoever is in the way may go."""


class Progress:
    """Watches the volume that a pilot's map has seen."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot = pilot
        self._window = max(_WINDOW[0], _WINDOW[1] / pilot.robot.max_speed)
        self._seen: deque[int] = deque(maxlen=round(_PATIENCE * self._window / _INTERVAL) + 1)
        """How many voxels were known at each check."""
        self._next_check = -np.inf

    def has_stalled(self) -> bool:
        """Call it at each frame, once the pilot has observed it."""
        pilot = self._pilot
        if pilot.time < self._next_check:
            return False
        self._next_check = pilot.time + _INTERVAL
        self._seen.append(int(np.count_nonzero(pilot.map.grid.states)))
        if self._is_flat(_PATIENCE):
            return True
        return self._is_flat(1) and not find_openings(pilot.routes())

    def _is_flat(self, windows: int) -> bool:
        checks = round(windows * self._window / _INTERVAL)
        return len(self._seen) > checks and self._seen[-1] < _LEAST_GROWTH * self._seen[-1 - checks]
