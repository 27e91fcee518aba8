"""`scout`: follows a coverage path through all that is left to see, by tours of views that it replans as it goes."""

import numpy as np

from mavscout.agents.agent import Briefing
from mavscout.core.frame import Frame
from mavscout.core.robot import Command, Stop
from mavscout.planner.intent import Intent
from mavscout.planner.pilot import Pilot
from mavscout.planner.tours.planner import TourPlanner, Waypoint
from mavscout.planner.tours.steering import set_off
from mavscout.planner.views import NextBestViewPlanner

_LEAST_MATCHING = 0.15
"""With less frontier than this left to clear around them, the findings are mapped (m^2)."""
_INTERVAL = 0.6, 0.8
"""By default it plans this often (s), or once in this distance at full speed (m)."""
_LINGERING = 2.0, 15.0
"""After staying within this distance (m) for this long (s), it flies out along its tour without planning again."""
_AHEAD = 1.5
"""Of a tour, this much more than the time to the next plan is turned into a trajectory (s)."""


class ScoutAgent:
    """Follows a coverage path by tours of viewpoints, and turns aside for what the query makes urgent.

    In a building that is larger than its roadmap, next-best views take it to what is left farther away.
    """

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self.intent: Intent | None = None
        self.inspected = -np.inf
        config = briefing.planner.scout
        self._interval = config.interval or min(_INTERVAL[0], _INTERVAL[1] / briefing.robot.max_speed)
        self._tours = TourPlanner(self.pilot, config, briefing.rng)
        self._views = NextBestViewPlanner(self.pilot, briefing.planner, briefing.rng)
        self._next_plan = -np.inf
        self._arrival = np.full(3, np.inf), 0.0
        """Where and when it came to the place that it is still near."""
        self._is_touring = False
        self._is_done = False
        """Whether the last plan found that nothing is worth the flight."""

    def act(self, frame: Frame) -> Command | Stop:
        self._views.observe(frame)
        self._tours.utility.remember(frame.T_world_body)
        if self._is_plan_due():
            self._is_touring = self._plan()
        if self._is_touring:
            return self.pilot.command()
        if self._is_done and not self.pilot.busy:
            return self._views.finish()
        sets_off = not self.pilot.busy
        command = self._views.command()
        if sets_off:
            self.intent = self._views.intent
        return command

    def _is_plan_due(self) -> bool:
        pilot = self.pilot
        if pilot.is_waiting or self._views.is_retreating:
            return False
        return pilot.time >= self._next_plan - 1e-6 or not pilot.busy or (pilot.is_braking and self._is_touring)

    def _plan(self) -> bool:
        """Returns whether it has set off on a tour."""
        pilot = self.pilot
        origin = pilot.start.lead[-1]
        self._is_done = False
        self._next_plan = pilot.time
        entry = pilot.entry()
        if entry is None:
            return False
        self._next_plan = pilot.time + self._interval
        tour = self._tours.plan(entry, self.briefing.searches)
        if tour is None or tour.matching < _LEAST_MATCHING:
            self.inspected = pilot.time
        if tour is None:
            self._next_plan += _AHEAD
            self._is_done = not self._tours.may_miss_details
            return False
        self._set_off(tour.waypoints)
        path = np.vstack([origin, *(waypoint.way for waypoint in tour.waypoints), tour.onward])
        self.intent = Intent(path, tour.places, tour.yaws, tour.utilities)
        return True

    def _set_off(self, waypoints: list[Waypoint]) -> None:
        """A roadmap is coarse far from the robot, so the plans from two places may each send it to the other."""
        pilot = self.pilot
        radius, patience = _LINGERING
        here = pilot.T_world_body.position
        if np.linalg.norm(here - self._arrival[0]) > radius:
            self._arrival = here, pilot.time
        if pilot.time - self._arrival[1] < patience:
            set_off(pilot, waypoints, min(self._interval, 20) + self.briefing.planner.delay + _AHEAD)
            return
        is_out = [np.linalg.norm(waypoint.way[-1] - here) > radius for waypoint in waypoints]
        set_off(pilot, waypoints[: [*is_out, True].index(True) + 1], np.inf)
        self._next_plan = np.inf
