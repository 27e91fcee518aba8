"""`frontier`: the sampling-based next-best-view planner of Dai et al. (2020). It ignores the query."""

from itertools import islice

import numpy as np

from mavscout.agents.agent import Briefing, Stop
from mavscout.core.frame import Frame
from mavscout.core.robot import Command
from mavscout.planner.gain import Gain
from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.views import FrontierSampler, View, Viewer


class FrontierAgent:
    ignores_query = True

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self._pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self._gain = Gain(briefing.robot.camera.model, briefing.bounds)
        self._frontiers = FrontierSampler(briefing.planner.least_gain, briefing.rng)

    def act(self, frame: Frame) -> Command | Stop:
        self._pilot.observe(frame.time, frame.T_world_body)
        self._gain.remember(frame.T_world_body)
        stop = None if self._pilot.busy else self._plan()
        return stop or self._pilot.command()

    def _plan(self) -> Stop | None:
        """Sample views, take the one with the most gain for its time, and set off."""
        routes, robot = self._pilot.routes(), self.briefing.robot
        viewer = Viewer(routes, self._pilot.T_world_body.yaw, self._gain, robot)
        here = viewer.view_at(routes.position, length=0)
        views, utilities = self.rank(viewer, [here] if here.gain >= self.briefing.planner.least_gain else [])
        if not views:
            return Stop.STUCK if routes.is_trapped else Stop.COMPLETE
        best = views[int(np.argmax(utilities))]
        trajectory = Trajectory(best.position[None] if best is here else routes.path_to(best.position), robot)
        self._pilot.fly(trajectory, viewer.headings(trajectory, best.yaw))
        return None

    def rank(self, viewer: Viewer, views: list[View]) -> tuple[list[View], np.ndarray]:
        """`views`, filled up to the number of candidates with views of frontiers, and their utilities."""
        views = views + list(
            islice(self._frontiers.views(viewer), max(self.briefing.planner.candidates - len(views), 0))
        )
        return views, np.array([view.utility for view in views])
