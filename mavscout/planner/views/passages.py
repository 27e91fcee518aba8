"""Getting through the openings that are left when no view has gain enough: narrow doors, hatches and shafts."""

import numpy as np

from mavscout.core.pose import wrap
from mavscout.mapping.anchored import AnchoredPlaces
from mavscout.mapping.volumes.grid import FREE, UNKNOWN
from mavscout.mapping.volumes.rays import in_sight
from mavscout.planner.gain import YAWS
from mavscout.planner.margins import crawling
from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.views.openings import Opening, find_openings
from mavscout.planner.views.squeeze import squeeze

_MOST_TRIES = 6
"""At one opening..."""
_SAME_OPENING = 0.3
"""...which is another once it has moved on this far (m)."""
_AROUND = 0.6
"""What is unseen within this distance of an opening may be what keeps the robot out (m)."""
_TARGETS, _EYES = 60, 1500
_STANDOFF = 2.0
"""The farthest that it looks from (m)."""
_SAME_VIEW = 0.12, 0.5
"""m and rad."""
_IN_VIEW = 0.92
"""The share of the field of view that is counted on."""
_LEAST_SHOWN = 2
_OVERHEAD = 3.0
"""What any look costs beside its flight (s)."""


class Passages:
    """Squeezes through an opening if there is a seen way, and otherwise looks at what is unseen around it.

    A level camera sees up a shaft only aslant, so these looks take the robot up from side to side.
    """

    def __init__(self, pilot: Pilot, rng: np.random.Generator) -> None:
        self._pilot = pilot
        self._rng = rng
        self._tried = AnchoredPlaces(pilot.map)
        """An opening's position, once for each try."""
        self._looks = AnchoredPlaces(pilot.map)
        self.has_squeezed = False

    def advance(self, routes: Routes) -> bool:
        """From rest, set off for the nearest opening that may yet be passed. Returns whether there is one."""
        for opening in find_openings(routes):
            tries = np.linalg.norm(self._tried.positions - opening.position, axis=1) < _SAME_OPENING
            if tries.sum() < _MOST_TRIES and (self._squeeze(routes, opening) or self._look(routes, opening)):
                self._tried.add(opening.position)
                return True
        return False

    def _squeeze(self, routes: Routes, opening: Opening) -> bool:
        """If it is not there yet, it only flies to the passage, at its usual speed."""
        pilot = self._pilot
        is_there = routes.is_trapped or np.linalg.norm(routes.position - opening.position) < _SAME_OPENING
        path = squeeze(routes.space, routes.position if is_there else opening.position, opening.way)
        if path is None:
            return False
        x, y, _ = path[-1] - path[0]
        if is_there:
            trajectory = Trajectory(path, crawling(pilot.robot))
            self.has_squeezed = True
        else:
            trajectory = Trajectory(routes.path_to(opening.position), pilot.robot)
        pilot.fly(trajectory, [(0.0, float(np.arctan2(y, x)))])
        return True

    def _look(self, routes: Routes, opening: Opening) -> bool:
        """From the place and with the yaw that show the most for their time."""
        pilot = self._pilot
        places = opening.position + _STANDOFF * self._rng.uniform(-1, 1, (_EYES, 3)) * self._rng.random((_EYES, 1))
        places = np.unique(routes.snap(places[np.isfinite(routes.lengths(places))]), axis=0)
        eyes = np.vstack([routes.position, places])
        shown = self._shown(eyes, self._targets(opening))
        for position, yaw in zip(self._looks.positions, self._looks.yaws, strict=True):
            is_near = np.linalg.norm(eyes - position, axis=1) < _SAME_VIEW[0]
            shown[np.ix_(is_near, np.abs(wrap(YAWS - yaw)) < _SAME_VIEW[1])] = 0
        flights = np.append(0, routes.lengths(places))[:, None] / pilot.robot.max_speed
        turns = np.abs(wrap(YAWS - pilot.start.yaw)) / pilot.robot.max_yaw_rate
        eye, turn = np.unravel_index(np.argmax(shown / (np.maximum(flights, turns) + _OVERHEAD)), shown.shape)
        if shown[eye, turn] < _LEAST_SHOWN:
            return False
        self._looks.add(eyes[eye], YAWS[turn])
        trajectory = Trajectory(routes.path_to(eyes[eye]) if eye else eyes[:1], pilot.robot)
        pilot.fly(trajectory, [(max(trajectory.duration, pilot.robot.step_time), float(YAWS[turn]))])
        return True

    def _targets(self, opening: Opening) -> np.ndarray:
        """(n, 3): unseen places in bounds around the opening, next to free ones."""
        space = self._pilot.space
        grid = space.grid
        centre = opening.way[min(len(opening.way) - 1, round(space.clearance / grid.voxel / 2))]
        points = centre + _AROUND * self._rng.uniform(-1, 1, (100 * _TARGETS, 3))
        points = points[(grid.state_at(points) == UNKNOWN) & space.bounds.contains(points)]
        beside = [grid.state_at(points + step) == FREE for step in grid.voxel * np.r_[np.eye(3), -np.eye(3)]]
        return np.asarray(points[np.any(beside, axis=0)][:_TARGETS])

    def _shown(self, eyes: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(eyes, `YAWS`): how many targets each view has in its picture, with nothing seen in the way."""
        camera = self._pilot.robot.camera.model
        shown = np.zeros((len(eyes), len(YAWS)), int)
        for target in targets:
            x, y, z = (target - eyes).T[..., None]
            off_axis = wrap(np.arctan2(y, x) - YAWS)
            depth = np.hypot(x, y) * np.cos(off_axis)
            in_picture = np.abs(off_axis) < _IN_VIEW * camera.horizontal_fov / 2
            in_picture &= (np.abs(z) < _IN_VIEW * np.tan(camera.vertical_fov / 2) * depth) & (depth < camera.far)
            shown += in_picture & in_sight(self._pilot.space.grid, eyes, target)[:, None]
        return shown
