"""Things that move: people who walk, and furniture that is moved while the robot looks elsewhere."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import Field

from mavscout.core.config import Config
from mavscout.core.errors import InputError, unknown
from mavscout.core.pose import Pose, wrap
from mavscout.core.robot import Robot
from mavscout.core.words import label_of
from mavscout.scenarios.people import HEIGHT, RADIUS, Figure
from mavscout.scenarios.scene import Instance, Scene
from mavscout.scenarios.walkways import Walkways

_ROBOT_CLEARANCE = 0.5
"""Nothing moves to within this distance of the robot's hull (m)."""
_TURN_RATE = 4.0
"""rad/s."""
_MAX_WAIT = 1.0
"""After waiting this long for the way to clear, a person goes elsewhere (s)."""


class Move(Config):
    """One piece of furniture that is moved once."""

    label: str
    """Of the piece of furniture."""
    number: int = Field(0, ge=0)
    """Which of those with that label, in the scene's order."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Along x and y (m)."""
    turn: float = 0.0
    """About its own upright axis (rad)."""
    after: float = Field(0.0, ge=0)
    """It is moved at the first frame from this time on (s) that shows neither its old place nor its new one."""


class MoversConfig(Config):
    """What moves in the scene. By default nothing does."""

    people: int = Field(0, ge=0, le=50)
    """How many walk about the start's storey. They give way to the robot."""
    speed: float = Field(0.8, gt=0, le=3)
    """Of people (m/s)."""
    furniture: tuple[Move, ...] = ()
    """A list of `{label, number, shift: [x, y], turn, after}`; see docs/environment.md."""

    @property
    def any(self) -> bool:
        return bool(self.people or self.furniture)


class _KeepOut(NamedTuple):
    """A vertical cylinder, inside which a pedestrian takes no step toward its axis."""

    centre: np.ndarray
    radius: float


class Movers:
    """The world as it stands: `scene`, which keeps its faces' order when furniture moves, and the `people` in it."""

    def __init__(self, scene: Scene, config: MoversConfig, robot: Robot) -> None:
        self._original = self.scene = scene
        self._config = config
        self._camera = robot.camera.model
        self._clearance = _ROBOT_CLEARANCE + robot.radius
        self._step_time = robot.step_time
        self._time = 0.0
        self._pending: list[tuple[int, Move]] = []
        self._moves = [(_index_of(move, scene), move) for move in config.furniture]
        self._pedestrians: list[_Pedestrian] = []
        self.people: Scene | None = None

    def reset(self, robot: np.ndarray, rng: np.random.Generator) -> None:
        """`robot` is its (3,) start. Moves that are due at time 0 are made before it arrives."""
        self.scene = self._original
        self._time = 0.0
        self._start = robot
        self._pedestrians = []
        for index, move in self._moves:
            if not move.after:
                self._place(index, _moved(self.scene.instances[index], move))
        self._pending = [(index, move) for index, move in self._moves if move.after]
        if self._config.people:
            self._walkways = Walkways(self.scene, robot)
        for stream in rng.spawn(self._config.people):
            taken = [robot, *(pedestrian.position for pedestrian in self._pedestrians)]
            gaps = np.linalg.norm((self._walkways.points[:, None] - taken)[..., :2], axis=2) - 2 * RADIUS
            free = self._walkways.points[(gaps[:, 0] > self._clearance) & (gaps > 0).all(1)]
            if not len(free):
                raise InputError(
                    f"{self.scene.name} has room for only {len(self._pedestrians)} people; lower movers.people"
                )
            self._pedestrians.append(_Pedestrian(stream.choice(free), stream))
        self._pose_people()

    def advance(self, T_world_camera: Pose) -> None:
        """To the next frame, which the robot takes from this pose."""
        self._time += self._step_time
        self._move_furniture(T_world_camera)
        self._move_people(T_world_camera.position)
        self._pose_people()

    def distance(self, points: np.ndarray) -> np.ndarray:
        """From each of (n, 3) points to the nearest thing or person."""
        return np.min([scene.proximity.distance(points) for scene in (self.scene, self.people) if scene], axis=0)

    def _move_furniture(self, T_world_camera: Pose) -> None:
        due = [(index, move) for index, move in self._pending if move.after <= self._time + 1e-9]
        for index, move in due:
            old = self.scene.instances[index]
            if not self._is_unseen(old, T_world_camera):
                continue
            new = _moved(old, move)
            if self._is_unseen(new, T_world_camera):
                self._pending.remove((index, move))
                self._place(index, new)

    def _move_people(self, robot: np.ndarray) -> None:
        for pedestrian in self._pedestrians:
            obstacles = [_KeepOut(other.position, 2 * RADIUS) for other in self._pedestrians if other is not pedestrian]
            if -self._clearance < robot[2] - pedestrian.position[2] < HEIGHT + self._clearance:
                obstacles.append(_KeepOut(robot, self._clearance + RADIUS))
            pedestrian.walk(self._walkways, self._config.speed, self._step_time, obstacles)

    def _pose_people(self) -> None:
        """Rebuild `people`, with each figure where its pedestrian now is."""
        people = tuple(
            pedestrian.figure.at(pedestrian.position, pedestrian.yaw, pedestrian.walked)
            for pedestrian in self._pedestrians
        )
        self.people = Scene("people", people) if people else None

    def _place(self, index: int, instance: Instance) -> None:
        instances = self.scene.instances
        self.scene = replace(self.scene, instances=(*instances[:index], instance, *instances[index + 1 :]))
        if self._pedestrians:
            self._walkways = Walkways(self.scene, self._start)
            for pedestrian in self._pedestrians:
                pedestrian.route = pedestrian.route[:0]

    def _is_unseen(self, instance: Instance, T_world_camera: Pose) -> bool:
        """Whether it is clear of the robot, and no point of a grid over its box is in view, at any range."""
        eye = T_world_camera.position
        low, high = instance.box
        if instance.box.distance(eye) < self._clearance:
            return False
        points = low + (high - low) * np.indices((5, 5, 5)).reshape(3, -1).T / 4
        points = points[replace(self._camera, far=1e6).sees(T_world_camera.inverse().apply(points))]
        return not (len(points) and self.scene.rays.visible(eye, points).any())


class _Pedestrian:
    """Walks from one random place to the next."""

    def __init__(self, position: np.ndarray, rng: np.random.Generator) -> None:
        self.figure = Figure(rng)
        self.position = position
        self.yaw = rng.uniform(-np.pi, np.pi)
        self.walked = 0.0
        self.route = np.zeros((0, 3))
        self._rng = rng
        self._waited = 0.0

    def walk(self, walkways: Walkways, speed: float, duration: float, obstacles: list[_KeepOut]) -> None:
        """Follow the route for `duration` (s), or wait if an obstacle is in the way."""
        if len(self.route) < 2 or self._waited >= _MAX_WAIT:
            self.route = walkways.route(self.position, self._rng.choice(walkways.points))
            self._waited = 0.0
        route = np.vstack([self.position, self.route[1:]])
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(route, axis=0), axis=1))]
        length = min(speed * duration, along[-1])
        step = np.array([np.interp(length, along, axis) for axis in route.T]) - self.position
        for centre, radius in obstacles:
            ends_inside = np.linalg.norm((self.position + step - centre)[:2]) < radius
            approaches = step[:2] @ (centre - self.position)[:2] > 0
            if ends_inside and approaches:
                self._waited += duration
                return
        turn = wrap(np.arctan2(step[1], step[0]) - self.yaw)
        self.yaw += np.clip(turn, -_TURN_RATE * duration, _TURN_RATE * duration)
        self.position = self.position + step
        self.walked = self.walked + length
        self.route = np.vstack([self.position, route[along > length]])


def _index_of(move: Move, scene: Scene) -> int:
    indices = [index for index, instance in enumerate(scene.instances) if instance.label == label_of(move.label)]
    if not indices:
        labels = sorted({instance.label for instance in scene.instances})
        raise InputError(f"movers.furniture: {unknown('label', move.label, labels)}")
    if move.number >= len(indices):
        raise InputError(f"movers.furniture: {scene.name} has {len(indices)} of {move.label!r}, numbered from 0")
    return indices[move.number]


def _moved(instance: Instance, move: Move) -> Instance:
    centre = instance.box.centre
    motion = Pose.from_yaw(centre + np.append(move.shift, 0), move.turn) @ Pose(position=-centre)
    return Instance(instance.label, tuple(part.transformed(motion.matrix) for part in instance.parts))
