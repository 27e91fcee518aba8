"""An agent of your own: it flies to the nearest frontier, with the package's mapper, path planner and pilot.

From this folder: mavscout sweep quick --agent nearest_frontier:NearestFrontier
"""

from itertools import islice

from mavscout.agents import Stop
from mavscout.planner.gain import Gain
from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.views import FrontierSampler, Viewer


class NearestFrontier:
    ignores_query = True  # so a sweep flies it once, and scores it for every query

    def __init__(self, briefing):
        self.pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self.robot, self.samples = self.pilot.robot, briefing.options.get("samples", 30)
        self.gain = Gain(briefing.robot.camera.model, briefing.bounds, briefing.map)
        self.frontiers = FrontierSampler(briefing.planner.least_gain, briefing.rng)

    def act(self, frame):
        """Called at each frame, once it is in the map."""
        self.pilot.observe(frame.time, frame.T_world_body)
        self.gain.remember(frame.T_world_body)
        if not self.pilot.busy:
            viewer = Viewer(self.pilot.routes(), frame.T_world_body.yaw, self.gain, self.robot)
            views = islice(self.frontiers.views(viewer), self.samples)
            nearest = min(views, key=lambda view: view.time, default=None)
            if nearest is None:
                return Stop.COMPLETE
            trajectory = Trajectory(viewer.routes.path_to(nearest.position), self.robot)
            self.pilot.fly(trajectory, viewer.headings(trajectory, nearest.yaw))
        return self.pilot.command()
