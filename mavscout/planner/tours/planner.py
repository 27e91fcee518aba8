"""One plan of `scout`'s: build a roadmap, sample the unseen surface, and find the tour that shows it best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.mapping.map import Correction
from mavscout.planner.config import ScoutConfig
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.caution import glance
from mavscout.planner.tours.legs import UTILITY, WAIT, Problem, Trace, gains, hop
from mavscout.planner.tours.roadmap import UNIT, Roadmap
from mavscout.planner.tours.search import best_tour
from mavscout.planner.tours.surface_samples import sample_surface
from mavscout.planner.tours.utility import Utility
from mavscout.planner.tours.visibility import YAWS, members, visible
from mavscout.planner.trajectory.smoothing import arc_lengths
from mavscout.query.search import Search

_SCATTERED = 50
"""Places drawn at random for each plan, beside the roadmap's."""
_CRUISE = 0.9
"""The share of the greatest speed that legs are planned at."""
_REVERSAL = 1.3
"""How much longer than the least a reversal takes."""
_BESIDE = 0.6
"""m."""
_STEP = 2 * np.pi / YAWS


class Waypoint(NamedTuple):
    """A viewpoint of a tour, and the way there."""

    way: np.ndarray
    """(n, 3): the roadmap's places from the waypoint before, and lastly its own."""
    yaw: float
    wait: float
    """How long the robot is there before it has turned (s)."""


class Tour(NamedTuple):
    waypoints: list[Waypoint]
    matching: float
    """How much frontier it clears around what matches the query (m^2)."""
    places: np.ndarray
    """All that were compared..."""
    yaws: np.ndarray
    utilities: np.ndarray
    """...each with its best yaw, and what that alone would show."""


class TourPlanner:
    """Finds the order of viewpoints with the most discounted utility. Each search begins from the last tour."""

    def __init__(self, pilot: Pilot, config: ScoutConfig, rng: np.random.Generator) -> None:
        self._pilot = pilot
        self._config = config
        self._rng = rng
        self._camera = pilot.robot.camera.model
        self.utility = Utility(pilot.map, self._camera, config)
        self._beside_since = 0.0
        self._salt = int(rng.integers(1 << 60))
        self._points = np.zeros((0, 3))
        """The last tour's viewpoints..."""
        self._yaws = np.zeros(0, np.int64)
        """...and their yaws, in steps."""
        pilot.map.on_correction(self._correct)

    def plan(self, entry: np.ndarray, searches: Sequence[Search]) -> Tour | None:
        """From a clear node at the end of the pilot's lead. None if no tour within reach is worth flying."""
        config = self._config
        grid = self._pilot.space.grid
        roadmap = Roadmap(self._pilot.space, entry)
        self._give_up_on_views_had(entry)
        window = Box.around(roadmap.points).grown(self._camera.far)
        samples = sample_surface(grid, window, entry, config.prospects, self._pilot.bounds, self._salt)
        utilities, matching = self.utility.evaluate(grid, samples, searches)
        order = np.argsort(-utilities, kind="stable")[: np.count_nonzero(utilities)]

        start, *earlier = roadmap.add(np.vstack([entry, self._points]))
        roadmap.scatter(_SCATTERED, self._rng)
        yaws = np.tile(np.arange(YAWS) * _STEP, (len(roadmap.places), 1))
        sights = visible(grid, self._camera, 2 * roadmap.places, yaws, samples.take(order))
        problem = self._problem(roadmap, int(start), sights, utilities[order])
        shown = gains(problem)
        views = np.flatnonzero((shown > np.roll(shown, 1, 1)) & (shown >= np.roll(shown, -1, 1)))
        remaining = np.column_stack([earlier, self._yaws]).astype(np.int64)
        trace = best_tour(problem, views, remaining[remaining[:, 0] >= 0], config.tries, self._rng)

        points = roadmap.points
        self._points = points[trace.stops[:, 0]]
        self._yaws = trace.stops[:, 1]
        if trace.states[-1, UTILITY] < config.least_worth:
            return None
        cleared = float((samples.areas * matching)[order][members(trace.seen[-1], len(order))].sum())
        return Tour(_waypoints(problem, trace, points), cleared, points, shown.argmax(1) * _STEP, shown.max(1))

    def _correct(self, correction: Correction) -> None:
        self._points = correction.robot.apply(self._points)

    def _give_up_on_views_had(self, entry: np.ndarray) -> None:
        """What a stop has not shown, once the robot is there or has long been beside it, it never will."""
        pilot = self._pilot
        if not pilot.busy:
            self.utility.remember(Pose.from_yaw(entry, round(pilot.start.yaw / _STEP) * _STEP))
        if not len(self._points) or np.linalg.norm(self._points[0] - entry) > _BESIDE:
            self._beside_since = pilot.time
        elif pilot.time - self._beside_since > np.pi / pilot.robot.max_yaw_rate:
            self.utility.remember(Pose.from_yaw(self._points[0], self._yaws[0] * _STEP))

    def _problem(self, roadmap: Roadmap, start: int, sights: np.ndarray, utilities: np.ndarray) -> Problem:
        """The samples are in order of utility, so those of one word can all take its mean."""
        robot = self._pilot.robot
        lead, velocity, yaw = self._pilot.start
        words = np.arange(len(utilities)) // 64
        edges, lengths = roadmap.connect()
        speed = float(np.linalg.norm(velocity))
        heading = lead[-1] - lead[max(len(lead) - 2, 0)]
        return Problem(
            sights=sights,
            utilities=(np.bincount(words, utilities) / np.bincount(words)).astype(np.float32),
            places=roadmap.places,
            regions=roadmap.regions,
            edges=edges,
            lengths=lengths,
            hops=np.full(edges.shape, -1, np.int16),
            start=start,
            start_yaw=yaw % (2 * np.pi) / _STEP,
            start_velocity=heading / (np.linalg.norm(heading) + 1e-9) * speed / robot.max_speed,
            start_time=float(arc_lengths(lead)[-1]) / max(speed, robot.max_speed / 3),
            pace=2 * roadmap.space.grid.voxel / UNIT / (_CRUISE * robot.max_speed),
            yaw_time=_STEP / robot.max_yaw_rate,
            reversal=_REVERSAL * robot.max_speed / robot.max_acceleration,
            patience=self._config.patience,
            most_stops=self._config.stops,
            glance=glance(robot) / _STEP if self._pilot.is_cautious else float(YAWS),
        )


def _waypoints(problem: Problem, trace: Trace, points: np.ndarray) -> list[Waypoint]:
    waypoints = []
    here = problem.start
    for (place, yaw), state in zip(trace.stops.tolist(), trace.states[1:], strict=True):
        way = [here := hop(problem, here, place)]
        while here != place:
            way.append(here := hop(problem, here, place))
        waypoints.append(Waypoint(points[way], yaw * _STEP, state[WAIT]))
    return waypoints
