"""The sampling-based next-best-view planner of Dai et al. (2020), which ends only when nothing in reach is left."""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.robot import Command, Stop
from mavscout.planner.config import PlannerConfig
from mavscout.planner.gain import Gain
from mavscout.planner.intent import Intent
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.retreat import retreat, severed
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.views.frontiers import FrontierSampler
from mavscout.planner.views.passages import Passages
from mavscout.planner.views.viewpoints import Viewer, Viewpoint

Ranking = Callable[[Viewer, list[Viewpoint]], tuple[list[Viewpoint], np.ndarray]]
"""From the viewpoints drawn so far to all candidates, and their utilities."""
_MOST_RETREATS = 20
_MOST_DEAD_ENDS = 3
"""Where things move, the robot looks again at this many dead ends in a row..."""
_GROWTH = 1.02
"""...and the count restarts when the map grows by this factor."""


class Candidates(NamedTuple):
    viewer: Viewer
    viewpoints: list[Viewpoint]
    utilities: np.ndarray


class NextBestViewPlanner:
    """Call `observe` at each frame, and then `command`."""

    def __init__(
        self, pilot: Pilot, config: PlannerConfig, rng: np.random.Generator, rank: Ranking | None = None
    ) -> None:
        self._pilot = pilot
        self._config = config
        self._rank = rank or self.rank
        self._gain = Gain(pilot.robot.camera.model, pilot.bounds, pilot.map)
        self._frontiers = FrontierSampler(config.least_gain, rng)
        self._passages = Passages(pilot, rng)
        self._known_voxels = 0
        self._dead_ends = 0
        self._retreats = 0
        self.is_retreating = False
        """Whether it is on its way through a tight place, which no other plan should interrupt."""
        self.intent: Intent | None = None

    def observe(self, frame: Frame) -> None:
        self._pilot.observe(frame.time, frame.T_world_body)
        self.is_retreating &= self._pilot.busy
        self._gain.remember(self._pilot.T_world_body)

    def command(self) -> Command | Stop:
        """On each arrival: sample viewpoints, take the one with the most gain for its time, and set off."""
        if not self._pilot.busy:
            viewer, viewpoints, utilities = self.propose()
            if not viewpoints:
                return self.finish(viewer.routes)
            self.fly_to(viewer, viewpoints[int(np.argmax(utilities))])
            positions = np.array([viewpoint.position for viewpoint in viewpoints])
            yaws = np.array([viewpoint.yaw for viewpoint in viewpoints])
            self.intent = Intent(self._pilot.path, positions, yaws, utilities)
        return self._pilot.command()

    def propose(self) -> Candidates:
        """From where the robot is."""
        viewer = Viewer(self._pilot.routes(), self._pilot.start.yaw, self._gain, self._pilot.robot)
        here = viewer.view_at(viewer.routes.position, length=0)
        return Candidates(viewer, *self._rank(viewer, [here] if here.gain >= self._config.least_gain else []))

    def rank(self, viewer: Viewer, viewpoints: list[Viewpoint]) -> tuple[list[Viewpoint], np.ndarray]:
        """The default ranking: fill up with viewpoints of frontiers. Utility is gain over time."""
        missing = max(self._config.candidates - len(viewpoints), 0)
        viewpoints = [*viewpoints, *islice(self._frontiers.views(viewer), missing)]
        return viewpoints, np.array([viewpoint.utility for viewpoint in viewpoints])

    def fly_to(self, viewer: Viewer, viewpoint: Viewpoint) -> None:
        stays = np.array_equal(viewpoint.position, viewer.routes.position)
        path = viewpoint.position[None] if stays else viewer.routes.path_to(viewpoint.position)
        trajectory = Trajectory(path, self._pilot.robot)
        self._pilot.fly(trajectory, viewer.headings(trajectory, viewpoint.yaw))

    def finish(self, routes: Routes | None = None) -> Command | Stop:
        """From rest, with nothing in reach worth a view: go back if the way has closed, or on through an opening.

        If neither can be done, the flight is over. While the pilot is then `busy`, `command` flies on.
        """
        pilot = self._pilot
        routes = routes or pilot.routes()
        if self._retreat() or self._passages.advance(routes):
            self.is_retreating = True
            return pilot.command()
        if pilot.is_cautious and self._may_look_again():
            pilot.look_again()
            return pilot.command()
        return Stop.STUCK if routes.is_trapped and not self._passages.has_squeezed else Stop.COMPLETE

    def _retreat(self) -> bool:
        """Not if it has cut itself off on purpose: it had then seen all that it left behind."""
        if self._passages.has_squeezed or self._retreats == _MOST_RETREATS:
            return False
        if (stretch := severed(self._pilot)) is None or (way := retreat(self._pilot, stretch)) is None:
            return False
        self._retreats += 1
        self._pilot.fly(way, [])
        return True

    def _may_look_again(self) -> bool:
        known = int(np.count_nonzero(self._pilot.space.grid.states))
        if known > _GROWTH * self._known_voxels:
            self._known_voxels = known
            self._dead_ends = 0
        self._dead_ends += 1
        return self._dead_ends <= _MOST_DEAD_ENDS
