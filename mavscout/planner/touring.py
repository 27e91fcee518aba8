"""One plan of `scout`'s: map the ways, guess at the unseen surface, and find the tour that shows it best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.mapping.search import Search
from mavscout.planner.appraisal import Appraiser
from mavscout.planner.config import ScoutConfig
from mavscout.planner.legs import WAIT, WORTH, Problem, Trace, gains, hop
from mavscout.planner.pilot import Pilot
from mavscout.planner.prospects import draw_prospects
from mavscout.planner.roadmap import UNIT, Roadmap
from mavscout.planner.smoothing import arc_lengths
from mavscout.planner.tour import best_tour
from mavscout.planner.visibility import YAWS, members, visible
from mavscout.planner.wariness import glance

_SCATTERED = 50
"""Places drawn at random for each plan, beside the roadmap's."""
_CRUISE, _REVERSAL = 0.9, 1.3
"""The share of the greatest speed that legs are planned at, and how much longer than the least a reversal takes."""
_BESIDE = 0.6
"""m."""
_STEP = 2 * np.pi / YAWS


class Stop(NamedTuple):
    way: np.ndarray
    """(n, 3): the roadmap's places from the stop before, and lastly its own."""
    yaw: float
    wait: float
    """How long the robot is there before it has turned (s)."""


class Tour(NamedTuple):
    stops: list[Stop]
    matching: float
    """How much frontier it clears around what matches the query (m^2)."""
    places: np.ndarray
    """All that were compared..."""
    yaws: np.ndarray
    worths: np.ndarray
    """...each with its best yaw, and what that alone would show."""


class Tourer:
    def __init__(self, pilot: Pilot, config: ScoutConfig, bounds: Box | None, rng: np.random.Generator) -> None:
        self._pilot, self._config, self._bounds, self._rng = pilot, config, bounds, rng
        self._camera = pilot.robot.camera.model
        self.appraiser = Appraiser(self._camera, config)
        self._beside_since = 0.0
        self._salt = int(rng.integers(1 << 60))
        self._points, self._yaws = np.zeros((0, 3)), np.zeros(0, np.int64)
        """The last tour's stops, from which the next search begins."""

    def correct(self, T_new_old: Pose) -> None:
        self._points = T_new_old.apply(self._points)

    def plan(self, entry: np.ndarray, searches: Sequence[Search]) -> Tour | None:
        """From a clear node at the end of the pilot's lead. None if no tour within reach is worth flying."""
        config, grid, roadmap = self._config, self._pilot.space.grid, Roadmap(self._pilot.space, entry)
        self._give_up_on_views_had(entry)
        window = Box.around(roadmap.points).grown(self._camera.far)
        prospects = draw_prospects(grid, window, entry, config.prospects, self._bounds, self._salt)
        worths, matching = self.appraiser.appraise(grid, prospects, searches)
        order = np.argsort(-worths, kind="stable")[: np.count_nonzero(worths)]

        start, *earlier = roadmap.add(np.vstack([entry, self._points]))
        roadmap.scatter(_SCATTERED, self._rng)
        yaws = np.tile(np.arange(YAWS) * _STEP, (len(roadmap.places), 1))
        sights = visible(grid, self._camera, 2 * roadmap.places, yaws, prospects.take(order))
        problem = self._problem(roadmap, int(start), sights, worths[order])
        shown = gains(problem)
        views = np.flatnonzero((shown > np.roll(shown, 1, 1)) & (shown >= np.roll(shown, -1, 1)))
        remaining = np.column_stack([earlier, self._yaws]).astype(np.int64)
        trace = best_tour(problem, views, remaining[remaining[:, 0] >= 0], config.tries, self._rng)

        points = roadmap.points
        self._points, self._yaws = points[trace.stops[:, 0]], trace.stops[:, 1]
        if trace.states[-1, WORTH] < config.least_worth:
            return None
        cleared = float((prospects.areas * matching)[order][members(trace.seen[-1], len(order))].sum())
        return Tour(_stops(problem, trace, points), cleared, points, shown.argmax(1) * _STEP, shown.max(1))

    def _give_up_on_views_had(self, entry: np.ndarray) -> None:
        """What a stop has not shown, once the robot is there or has long been beside it, it never will."""
        pilot = self._pilot
        if not pilot.busy:
            self.appraiser.remember(Pose.from_yaw(entry, round(pilot.start.yaw / _STEP) * _STEP))
        if not len(self._points) or np.linalg.norm(self._points[0] - entry) > _BESIDE:
            self._beside_since = pilot.time
        elif pilot.time - self._beside_since > np.pi / pilot.robot.max_yaw_rate:
            self.appraiser.remember(Pose.from_yaw(self._points[0], self._yaws[0] * _STEP))

    def _problem(self, roadmap: Roadmap, start: int, sights: np.ndarray, worths: np.ndarray) -> Problem:
        """The prospects are in order of worth, so those of one word can all take its mean."""
        robot, (lead, velocity, yaw) = self._pilot.robot, self._pilot.start
        words, (edges, lengths) = np.arange(len(worths)) // 64, roadmap.connect()
        speed, heading = float(np.linalg.norm(velocity)), lead[-1] - lead[max(len(lead) - 2, 0)]
        return Problem(
            sights=sights,
            worths=(np.bincount(words, worths) / np.bincount(words)).astype(np.float32),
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
            glance=glance(robot) / _STEP if self._pilot.is_wary else float(YAWS),
        )


def _stops(problem: Problem, trace: Trace, points: np.ndarray) -> list[Stop]:
    stops, here = [], problem.start
    for (place, yaw), state in zip(trace.stops.tolist(), trace.states[1:], strict=True):
        way = [here := hop(problem, here, place)]
        while here != place:
            way.append(here := hop(problem, here, place))
        stops.append(Stop(points[way], yaw * _STEP, state[WAIT]))
    return stops
