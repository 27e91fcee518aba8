"""`scout`: flies the tour of views that shows the most relevant surface soonest, and replans as it goes."""

import numpy as np

from mavscout.agents.agent import Briefing, Intent, Stop
from mavscout.agents.frontier import FrontierAgent
from mavscout.core.frame import Frame
from mavscout.core.robot import Command
from mavscout.planner.steering import set_off
from mavscout.planner.touring import Tourer

_FIRST_HOP = 2.2
"""It leaves its take-off turn once a clear place has come into view within this many clearances."""
_LEAST_MATCHING = 0.15
"""With less frontier than this left to clear around them, the findings are mapped (m^2)."""
_AHEAD = 1.5
"""Of a tour, this much more than the time to the next plan is turned into a trajectory (s)."""


class ScoutAgent(FrontierAgent):
    """Where no tour within reach is worth flying, it goes on as `frontier` does: to a far frontier, or to the end."""

    inspected = -1.0

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._config = briefing.planner.scout
        self._tourer = Tourer(self.pilot, self._config, briefing.bounds, briefing.rng)
        self._next_plan, self._is_touring, self._has_left = 0.0, False, False

    def act(self, frame: Frame) -> Command | Stop:
        pilot = self.pilot
        self.observe(frame)
        self._tourer.appraiser.remember(frame.T_world_body)
        for T_new_old in pilot.corrections:
            self._tourer.correct(T_new_old)
        is_due = frame.time >= self._next_plan - 1e-9 or not pilot.busy or (pilot.is_braking and self._is_touring)
        if is_due and not (pilot.is_waiting or self.is_retreating):
            self._is_touring = self._plan()
        return pilot.command() if self._is_touring else super().act(frame)

    def _plan(self) -> bool:
        pilot, origin = self.pilot, self.pilot.start.lead[-1]
        reach = np.inf if self._has_left or not pilot.busy else _FIRST_HOP * pilot.space.clearance
        if (entry := pilot.entry()) is None or np.linalg.norm(entry - origin) > reach:
            return False
        self._has_left, self._next_plan = True, pilot.time + self._config.interval
        tour = self._tourer.plan(entry, self.briefing.searches)
        if tour is None or tour.matching < _LEAST_MATCHING:
            self.inspected = pilot.time
        if tour is None:
            self._next_plan += _AHEAD
            return False
        set_off(pilot, tour.stops, min(self._config.interval, 20) + self.briefing.planner.delay + _AHEAD)
        self.intent = Intent(np.vstack([origin, *(stop.way for stop in tour.stops)]), *tour[2:])
        return True
