"""`random`: the floor that any policy should beat. It flies safely, to places and headings drawn at random."""

import numpy as np

from mavscout.agents.agent import Briefing
from mavscout.core.frame import Frame
from mavscout.core.robot import Command, Stop
from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory

_DRAWS = 4000


class RandomAgent:
    """Flies a safe path to a place drawn within the camera's range, turns to a random heading, and repeats."""

    ignores_query = True

    def __init__(self, briefing: Briefing) -> None:
        self.pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self._robot = self.pilot.robot
        self._rng = briefing.rng

    def act(self, frame: Frame) -> Command | Stop:
        self.pilot.observe(frame.time, frame.T_world_body)
        if not self.pilot.busy:
            routes = self.pilot.routes()
            if routes.is_trapped:
                return Stop.STUCK
            goals = routes.position + self._robot.camera.far * self._rng.uniform(-1, 1, (_DRAWS, 3))
            goals = goals[np.isfinite(routes.lengths(goals))]
            trajectory = Trajectory(routes.path_to(goals[0]) if len(goals) else routes.position[None], self._robot)
            self.pilot.fly(trajectory, [(trajectory.duration, self._rng.uniform(-np.pi, np.pi))])
        return self.pilot.command()
