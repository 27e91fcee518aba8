"""One plan of `scout`'s: a roadmap, samples of the unseen, a coverage path through them, and a tour that follows it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.mapping.map import Correction
from mavscout.planner.config import ScoutConfig
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.caution import glance
from mavscout.planner.structure import Structure
from mavscout.planner.tours.coverage import CoverageGraph, CoveragePlanner, Guidance, unknown_places
from mavscout.planner.tours.legs import WAIT, Problem, Trace, gains, hop, profit
from mavscout.planner.tours.price import Price
from mavscout.planner.tours.roadmap import UNIT, Roadmap
from mavscout.planner.tours.search import best_tour
from mavscout.planner.tours.sets import Layout
from mavscout.planner.tours.surface_samples import sample_surface
from mavscout.planner.tours.utility import Utility, Values
from mavscout.planner.tours.visibility import STEP, YAWS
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
_URGENCY = 1.0
"""The time that a search would give for a square metre of urgency (s)."""


class Waypoint(NamedTuple):
    """A viewpoint of a tour, and the way there."""

    way: np.ndarray
    """(n, 3): the roadmap's places from the waypoint before, and lastly its own."""
    yaw: float
    wait: float
    """How long the robot is there before it has turned (s)."""


class Tour(NamedTuple):
    waypoints: list[Waypoint]
    onward: np.ndarray
    """(n, 3): the stops of the coverage path that come after them."""
    matching: float
    """How much frontier it clears around what matches the query (m^2)."""
    places: np.ndarray
    """All that were compared..."""
    yaws: np.ndarray
    utilities: np.ndarray
    """...each with its best yaw, and what that alone would show."""


class TourPlanner:
    """Finds the order of viewpoints that best follows the coverage path. Each search begins from the last tour."""

    def __init__(self, pilot: Pilot, config: ScoutConfig, rng: np.random.Generator) -> None:
        self._pilot = pilot
        self._config = config
        self._rng = rng
        self._camera = pilot.robot.camera.model
        self.utility = Utility(pilot.map, self._camera, config)
        self._coverage = CoveragePlanner(rng)
        self._price = Price(pilot, config)
        self.may_miss_details = False
        """Whether the second pass is to be flown, and the last roadmap did not span the building."""
        self._beside_since = 0.0
        self._salt = int(rng.integers(1 << 60))
        self._points = np.zeros((0, 3))
        """The last tour's viewpoints..."""
        self._yaws = np.zeros(0, np.int64)
        """...and their yaws, in steps."""
        pilot.map.on_correction(self._correct)

    def plan(self, entry: np.ndarray, searches: Sequence[Search]) -> Tour | None:
        """From a clear node at the end of the pilot's lead. None if nothing within reach is worth the flight."""
        self._give_up_on_views_had(entry)
        roadmap, start, earlier = self._roadmap(entry)
        graph, values = self._survey(roadmap, entry, searches)
        left = float(values.surfaces[graph.yaws.any(1)].sum())
        if left < self._config.least_worth:
            return None
        while (tour := self._tour(roadmap, start, earlier, graph, values)) is None and self._price.rise(left):
            pass
        return tour

    def _tour(
        self, roadmap: Roadmap, start: int, earlier: np.ndarray, graph: CoverageGraph, values: Values
    ) -> Tour | None:
        """At the present price."""
        worths = self._price() * values.surfaces + self._price(self._config.survey_rate) * values.targets
        guidance = self._coverage.plan(graph, worths, start, earlier[:, 0])
        if guidance is None:
            return None

        yaws = np.ascontiguousarray(graph.yaws[:, : graph.known])
        layout = Layout.of((guidance.prices + _URGENCY * values.urgencies) * yaws.any(1))
        problem = self._problem(roadmap, start, layout.sets(yaws, YAWS), layout.values, guidance)
        shown = gains(problem)
        views = np.flatnonzero((shown > np.roll(shown, 1, 1)) & (shown >= np.roll(shown, -1, 1)))
        trace = best_tour(problem, views, earlier, guidance.stops, self._config.tries, self._rng)
        points = roadmap.points
        self._points = points[trace.stops[:, 0]]
        self._yaws = trace.stops[:, 1]
        if not guidance.time_to_go.any() and profit(problem, trace, len(trace.stops)) <= 0:
            return None

        cleared = float(values.matching[layout.members(trace.seen[-1])].sum())
        waypoints = _waypoints(problem, trace, points)
        return Tour(waypoints, guidance.onward, cleared, points, shown.argmax(1) * STEP, shown.max(1))

    @property
    def _pace(self) -> float:
        """The time for a unit of the roadmap's lengths (s)."""
        return 2 * self._pilot.space.grid.voxel / UNIT / (_CRUISE * self._pilot.robot.max_speed)

    def _roadmap(self, entry: np.ndarray) -> tuple[Roadmap, int, np.ndarray]:
        """With the robot's place, and the (n, 2) places and yaws that remain of the last tour."""
        roadmap = Roadmap(self._pilot.space, entry)
        self.may_miss_details = self._price.has_details and not roadmap.is_whole
        start, *earlier = roadmap.add(np.vstack([entry, self._points]))
        roadmap.add(self._coverage.points)
        roadmap.scatter(_SCATTERED, self._rng)
        roadmap.connect()
        stops = np.column_stack([earlier, self._yaws]).astype(np.int64)
        return roadmap, int(start), stops[stops[:, 0] >= 0]

    def _survey(self, roadmap: Roadmap, entry: np.ndarray, searches: Sequence[Search]) -> tuple[CoverageGraph, Values]:
        """What is left to see and from where, and its values."""
        pilot = self._pilot
        grid = pilot.space.grid
        window = Box.around(roadmap.points).grown(self._camera.far)
        structure = Structure.of(grid, window)
        surface = sample_surface(grid, structure, window, entry, self._config.prospects, pilot.bounds, self._salt)
        samples = surface.join(unknown_places(grid, pilot.bounds, pilot.home, entry, self._camera.far))
        values = self.utility.evaluate(grid, samples, searches)
        values.urgencies[len(surface.points) :] = 0
        trusted = np.flatnonzero(values.surfaces)
        unknown = int((trusted >= len(surface.points)).sum())
        graph = CoverageGraph.build(roadmap, structure, self._camera, samples.take(trusted), unknown, self._pace)
        return graph, values.take(trusted)

    def _correct(self, correction: Correction) -> None:
        self._points = correction.robot.apply(self._points)
        self._coverage.move(correction.robot)

    def _give_up_on_views_had(self, entry: np.ndarray) -> None:
        """What a stop has not shown, once the robot is there or has long been beside it, it never will."""
        pilot = self._pilot
        if not pilot.busy:
            self.utility.remember(Pose.from_yaw(entry, round(pilot.start.yaw / STEP) * STEP))
        if not len(self._points) or np.linalg.norm(self._points[0] - entry) > _BESIDE:
            self._beside_since = pilot.time
        elif pilot.time - self._beside_since > np.pi / pilot.robot.max_yaw_rate:
            self.utility.remember(Pose.from_yaw(self._points[0], self._yaws[0] * STEP))

    def _problem(
        self, roadmap: Roadmap, start: int, sights: np.ndarray, utilities: np.ndarray, guidance: Guidance
    ) -> Problem:
        robot = self._pilot.robot
        lead, velocity, yaw = self._pilot.start
        speed = float(np.linalg.norm(velocity))
        heading = lead[-1] - lead[max(len(lead) - 2, 0)]
        return Problem(
            sights=sights,
            utilities=utilities,
            places=roadmap.places,
            regions=roadmap.regions,
            edges=roadmap.edges,
            lengths=roadmap.lengths,
            hops=np.full(roadmap.edges.shape, -1, np.int16),
            start=start,
            start_yaw=yaw % (2 * np.pi) / STEP,
            start_velocity=heading / (np.linalg.norm(heading) + 1e-9) * speed / robot.max_speed,
            start_time=float(arc_lengths(lead)[-1]) / max(speed, robot.max_speed / 3),
            pace=self._pace,
            yaw_time=STEP / robot.max_yaw_rate,
            reversal=_REVERSAL * robot.max_speed / robot.max_acceleration,
            patience=self._config.patience,
            most_stops=self._config.stops,
            glance=glance(robot) / STEP if self._pilot.is_cautious else float(YAWS),
            time_to_go=guidance.time_to_go,
        )


def _waypoints(problem: Problem, trace: Trace, points: np.ndarray) -> list[Waypoint]:
    waypoints = []
    here = problem.start
    for (place, yaw), state in zip(trace.stops.tolist(), trace.states[1:], strict=True):
        way = [here := hop(problem, here, place)]
        while here != place:
            way.append(here := hop(problem, here, place))
        waypoints.append(Waypoint(points[way], yaw * STEP, state[WAIT]))
    return waypoints
