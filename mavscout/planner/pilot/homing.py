"""The way back to the start, and when to take it."""

import numpy as np

from mavscout.core.pose import Pose
from mavscout.core.robot import Command
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.retreat import retreat, severed
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes

_ALLOWANCE = 5.0, 1.15
"""The way home is allowed this long (s), plus this many times its planned duration."""
_CAUTIOUS_ALLOWANCE = 20.0, 1.8
"""Likewise for a cautious pilot, which stops to turn and may have to wait for someone."""
_AT_HOME = 0.1
"""m."""
_TRIES = 20


class Homing:
    """Brings a pilot back to where it took off, within `duration` of doing so (s)."""

    def __init__(self, pilot: Pilot, duration: float) -> None:
        self._pilot = pilot
        self._duration = duration
        self._reserve, self._slower = _CAUTIOUS_ALLOWANCE if pilot.is_cautious else _ALLOWANCE
        self._next_check = -np.inf
        self._tries = 0
        self._last_way: tuple[float, float] | None = None
        """When a way was last found, and its duration. While it is blocked, it is taken to grow with the flight."""
        self.has_arrived = False

    def is_due(self, time: float, T_world_body: Pose) -> bool:
        self._pilot.observe(time, T_world_body)
        if time < self._next_check:
            return False
        if way := self._way():
            self._last_way = time, way.duration
        found, duration = self._last_way = self._last_way or (self._pilot.take_off_time, 0.0)
        deadline = self._pilot.take_off_time + self._duration
        spare = deadline - time - self._reserve - self._slower * (duration + time - found)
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
            elif pilot.is_cautious:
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
        routes = Routes(pilot.space, pilot.home)
        entry = pilot.entry()
        if entry is None or np.isinf(routes.lengths(entry[None])[0]):
            return None
        return pilot.onward(np.vstack([pilot.start.lead[-1], routes.corners_to(entry)[::-1]]))
