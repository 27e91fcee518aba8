"""Things that move: people who walk, and furniture that is moved while the robot looks elsewhere."""

from dataclasses import replace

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

_BERTH = 0.5
"""Nothing comes nearer than this to the robot's centre of its own accord (m), beyond the robot's radius."""
_TURN_RATE = 4.0
"""rad/s."""
_PATIENCE = 1.0
"""After waiting this long for the way to clear, a person goes elsewhere (s)."""


class Move(Config):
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
    people: int = Field(0, ge=0, le=50)
    """How many walk about the start's storey. They give way to the robot."""
    speed: float = Field(0.8, gt=0, le=3)
    """Of people (m/s)."""
    furniture: tuple[Move, ...] = ()
    """A list of `{label, number, shift: [x, y], turn, after}`; see docs/environment.md."""

    @property
    def any(self) -> bool:
        return bool(self.people or self.furniture)


class Movers:
    """The world as it stands: `scene`, which keeps its faces' order when furniture moves, and the `people` in it."""

    def __init__(self, scene: Scene, config: MoversConfig, robot: Robot) -> None:
        self._original = self.scene = scene
        self._config, self._camera, self._berth = config, robot.camera.model, _BERTH + robot.radius
        self._step_time, self._time = robot.step_time, 0.0
        self._due: list[tuple[int, Move]] = []
        self._moves = [(_index_of(move, scene), move) for move in config.furniture]
        self._walkers: list[_Walker] = []
        self.people: Scene | None = None

    def reset(self, robot: np.ndarray, rng: np.random.Generator) -> None:
        """Moves that are due at time 0 are made before the robot arrives."""
        self.scene, self._time, self._start, self._walkers = self._original, 0.0, robot, []
        for index, move in self._moves:
            if not move.after:
                self._place(index, _moved(self.scene.instances[index], move))
        self._due = [(index, move) for index, move in self._moves if move.after]
        if self._config.people:
            self._ways = Walkways(self.scene, robot)
        for stream in rng.spawn(self._config.people):
            taken = [robot, *(walker.position for walker in self._walkers)]
            gaps = np.linalg.norm((self._ways.points[:, None] - taken)[..., :2], axis=2) - 2 * RADIUS
            free = self._ways.points[(gaps[:, 0] > self._berth) & (gaps > 0).all(1)]
            if not len(free):
                raise InputError(
                    f"{self.scene.name} has room for only {len(self._walkers)} people; lower movers.people"
                )
            self._walkers.append(_Walker(stream.choice(free), stream))
        self._dress()

    def advance(self, T_world_camera: Pose) -> None:
        """To the next frame, which the robot takes from this pose."""
        self._time += self._step_time
        for index, move in [due for due in self._due if due[1].after <= self._time + 1e-9]:
            old = self.scene.instances[index]
            if self._unnoticed(old, T_world_camera) and self._unnoticed(new := _moved(old, move), T_world_camera):
                self._due.remove((index, move))
                self._place(index, new)
        for walker in self._walkers:
            keep_off = [(other.position, 2 * RADIUS) for other in self._walkers if other is not walker]
            if -self._berth < T_world_camera.position[2] - walker.position[2] < HEIGHT + self._berth:
                keep_off.append((T_world_camera.position, self._berth + RADIUS))
            walker.walk(self._ways, self._config.speed, self._step_time, keep_off)
        self._dress()

    def distance(self, points: np.ndarray) -> np.ndarray:
        """From each of (n, 3) points to the nearest thing or person."""
        return np.min([scene.proximity.distance(points) for scene in (self.scene, self.people) if scene], axis=0)

    def _dress(self) -> None:
        people = tuple(walker.figure.at(walker.position, walker.yaw, walker.walked) for walker in self._walkers)
        self.people = Scene("people", people) if people else None

    def _place(self, index: int, instance: Instance) -> None:
        instances = self.scene.instances
        self.scene = replace(self.scene, instances=(*instances[:index], instance, *instances[index + 1 :]))
        if self._walkers:
            self._ways = Walkways(self.scene, self._start)
            for walker in self._walkers:
                walker.route = walker.route[:0]

    def _unnoticed(self, instance: Instance, T_world_camera: Pose) -> bool:
        eye, (low, high) = T_world_camera.position, instance.box
        if instance.box.distance(eye) < self._berth:
            return False
        points = low + (high - low) * np.indices((5, 5, 5)).reshape(3, -1).T / 4
        points = points[replace(self._camera, far=1e6).sees(T_world_camera.inverse().apply(points))]
        return not (len(points) and self.scene.rays.visible(eye, points).any())


class _Walker:
    def __init__(self, position: np.ndarray, rng: np.random.Generator) -> None:
        self.figure, self.position, self.yaw, self.walked = Figure(rng), position, rng.uniform(-np.pi, np.pi), 0.0
        self.route, self._rng, self._waited = np.zeros((0, 3)), rng, 0.0

    def walk(self, ways: Walkways, speed: float, duration: float, keep_off: list[tuple[np.ndarray, float]]) -> None:
        """`keep_off` holds places, each with the distance (m) within which no step is taken toward it."""
        if len(self.route) < 2 or self._waited >= _PATIENCE:
            self.route, self._waited = ways.route(self.position, self._rng.choice(ways.points)), 0.0
        route = np.vstack([self.position, self.route[1:]])
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(route, axis=0), axis=1))]
        length = min(speed * duration, along[-1])
        step = np.array([np.interp(length, along, axis) for axis in route.T]) - self.position
        for place, least in keep_off:
            if (
                np.linalg.norm((self.position + step - place)[:2]) < least
                and step[:2] @ (place - self.position)[:2] > 0
            ):
                self._waited += duration
                return
        turn = wrap(np.arctan2(step[1], step[0]) - self.yaw)
        self.yaw += np.clip(turn, -_TURN_RATE * duration, _TURN_RATE * duration)
        self.position, self.walked = self.position + step, self.walked + length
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
