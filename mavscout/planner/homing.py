"""The way back to the start, and when to take it."""

import numpy as np

from mavscout.core.pose import Pose
from mavscout.core.robot import Command
from mavscout.planner.pilot import Pilot
from mavscout.planner.retreat import retreat, severed
from mavscout.planner.routes import Routes
from mavscout.planner.trajectory import Trajectory

_RESERVE, _SLOWER = 5.0, 1.15
"""The way home is allowed this long (s), plus this many times its planned duration."""
_WARY_RESERVE, _WARY_SLOWER = 20.0, 1.8
"""Likewise for a wary pilot, which stops to turn and may have to wait for someone."""
_AT_HOME = 0.1
"""m."""
_TRIES = 20


class Homing:
    def __init__(self, pilot: Pilot, deadline: float) -> None:
        self._pilot, self._deadline = pilot, deadline
        self._reserve, self._slower = (_WARY_RESERVE, _WARY_SLOWER) if pilot.is_wary else (_RESERVE, _SLOWER)
        self._next_check, self._tries = 0.0, 0
        self._last_way = 0.0, 0.0
        """When a way was last found, and its duration. While it is blocked, it is taken to grow with the flight."""
        self.has_arrived = False

    def is_due(self, time: float, T_world_body: Pose) -> bool:
        self._pilot.observe(time, T_world_body)
        if time < self._next_check:
            return False
        if way := self._way():
            self._last_way = time, way.duration
        found, duration = self._last_way
        spare = self._deadline - time - self._reserve - self._slower * (duration + time - found)
        self._next_check = time + spare / (1.5 + self._slower)  # a second's flight adds at most about one to the way
        return spare < 1

    def command(self, time: float, T_world_body: Pose) -> Command | None:
        """None at home, or if there is no way there."""
        pilot = self._pilot
        pilot.observe(time, T_world_body)
        if not (self._tries and pilot.busy):
            if self._tries and not pilot.is_braking and np.linalg.norm(pilot.path[-1] - pilot.home) < _AT_HOME:
                self.has_arrived = True
                return None
            if self._tries == _TRIES:
                return None
            if way := self._way() or self._way_out():
                pilot.fly(way, [])
            elif pilot.is_wary:
                pilot.look_again()
            else:
                return None
            self._tries += 1
        return pilot.command()

    def _way_out(self) -> Trajectory | None:
        """Brake if need be, and then back along the trail."""
        pilot = self._pilot
        if len(lead := pilot.start.lead) > 1:
            return pilot.onward(lead[-1:])
        return None if (stretch := severed(pilot)) is None else retreat(pilot, stretch)

    def _way(self) -> Trajectory | None:
        """Searched from home, which may itself be too tight to plan into, and flown backward."""
        pilot = self._pilot
        routes, entry = Routes(pilot.space, pilot.home), pilot.entry()
        if entry is None or np.isinf(routes.lengths(entry[None])[0]):
            return None
        return pilot.onward(np.vstack([pilot.start.lead[-1], routes.corners_to(entry)[::-1]]))
