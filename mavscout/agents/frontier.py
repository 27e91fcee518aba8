"""`frontier`: the sampling-based next-best-view planner of Dai et al. (2020). It ignores the query."""

from itertools import islice

import numpy as np

from mavscout.agents.agent import Briefing, Intent, Stop
from mavscout.core.frame import Frame
from mavscout.core.robot import Command
from mavscout.planner.gain import Gain
from mavscout.planner.pilot import Pilot
from mavscout.planner.retreat import retreat, severed
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.views import FrontierSampler, View, Viewer

_PATIENCE, _GROWTH = 3, 1.02
"""A wary agent looks again at this many dead ends in a row. The count restarts when the map grows by this factor."""


class FrontierAgent:
    ignores_query = True
    intent: Intent | None = None
    is_retreating = False

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self._gain = Gain(briefing.robot.camera.model, briefing.bounds)
        self._frontiers = FrontierSampler(briefing.planner.least_gain, briefing.rng)
        self._known, self._dead_ends = 0, 0

    def act(self, frame: Frame) -> Command | Stop:
        """On each arrival: sample views, take the one with the most gain for its time, and set off."""
        self.observe(frame)
        if not self.pilot.busy:
            viewer, views, utilities = self.propose()
            if not views:
                return self._end_or_retreat(viewer)
            self.set_off(viewer, views[int(np.argmax(utilities))])
            positions, yaws = np.array([view.position for view in views]), np.array([view.yaw for view in views])
            self.intent = Intent(self.pilot.path, positions, yaws, utilities)
        return self.pilot.command()

    def observe(self, frame: Frame) -> None:
        self.pilot.observe(frame.time, frame.T_world_body)
        self.is_retreating &= self.pilot.busy
        self._gain.remember(frame.T_world_body)

    def propose(self) -> tuple[Viewer, list[View], np.ndarray]:
        """The candidate views from where the robot is, and their utilities."""
        viewer = Viewer(self.pilot.routes(), self.pilot.start.yaw, self._gain, self.pilot.robot)
        here = viewer.view_at(viewer.routes.position, length=0)
        return viewer, *self.rank(viewer, [here] if here.gain >= self.briefing.planner.least_gain else [])

    def set_off(self, viewer: Viewer, view: View) -> None:
        stays = np.array_equal(view.position, viewer.routes.position)
        path = view.position[None] if stays else viewer.routes.path_to(view.position)
        trajectory = Trajectory(path, self.pilot.robot)
        self.pilot.fly(trajectory, viewer.headings(trajectory, view.yaw))

    def rank(self, viewer: Viewer, views: list[View]) -> tuple[list[View], np.ndarray]:
        """`views`, filled up to the number of candidates with views of frontiers, and their utilities."""
        views = views + list(
            islice(self._frontiers.views(viewer), max(self.briefing.planner.candidates - len(views), 0))
        )
        return views, np.array([view.utility for view in views])

    def _end_or_retreat(self, viewer: Viewer) -> Command | Stop:
        """Nothing in reach is left to see. That is not all there is, if the way back has closed."""
        if self.pilot.is_wary and self._is_patient():
            self.pilot.look_again()
            return self.pilot.command()
        if (stretch := severed(self.pilot)) is None:
            return Stop.STUCK if viewer.routes.is_trapped else Stop.COMPLETE
        if (way := retreat(self.pilot, stretch)) is None:
            return Stop.STUCK
        self.pilot.fly(way, [])
        self.is_retreating = True
        return self.pilot.command()

    def _is_patient(self) -> bool:
        known = int(np.count_nonzero(self.briefing.map.grid.states))
        if known > _GROWTH * self._known:
            self._known, self._dead_ends = known, 0
        self._dead_ends += 1
        return self._dead_ends <= _PATIENCE
