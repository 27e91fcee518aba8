"""`mavscout/Explore-v0`: fly a quadrotor through a building by velocity commands. See docs/environment.md."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from mavscout.core.cells import cell_keys
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.robot import Command
from mavscout.env.config import EnvConfig
from mavscout.env.movers import Movers
from mavscout.env.rendering import RENDER_MODES, EnvRenderer
from mavscout.env.sensors import Imu, measure_depth, true_labels
from mavscout.env.simulator import SimulatorOutput, imu_samples
from mavscout.env.simulators import open_simulator
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import SPARE, Reachable, check_start, draw_start, no_start, own_start
from mavscout.scenarios.scene import Scene, Start

REWARD_CELL = 0.25
"""m."""
COLLISION_REWARD = -10.0
IMU_RANGE = 100.0
"""Where the IMU saturates, as it does in a crash (rad/s, m/s^2)."""
Observation = dict[str, np.ndarray]


def refuse_options(options: dict | None) -> None:
    """`reset` takes none, and must not seem to."""
    for name in options or ():
        raise InputError(f"unknown reset option {name!r}; give the scene, start and query to gymnasium.make instead")


class ExploreEnv(gymnasium.Env[Observation, np.ndarray]):
    """Keyword arguments are the keys of `EnvConfig`; `scene` may also be a loaded `Scene`."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 5}  # noqa: RUF012
    frame: Frame
    """The latest observation, as the mapper takes it."""
    start: Start
    """Of this episode."""

    def __init__(
        self, scene: str | Scene = "home", labels: bool = False, render_mode: str | None = None, **config: Any
    ) -> None:
        self.config = EnvConfig.parse({"scene": scene.name if isinstance(scene, Scene) else str(scene), **config})
        self.scene = scene if isinstance(scene, Scene) else load_scene(scene, self.config.up, self.config.scale)
        robot, start = self.config.robot, self.config.start
        home = start if isinstance(start, Start) else own_start(self.scene, robot.radius)
        if home is None:
            raise no_start(self.scene, robot.radius)
        check_start(self.scene, home, robot.radius)
        self._home = home
        self._labels, self.render_mode = labels, render_mode
        self.metadata = self.metadata | {"render_fps": robot.camera.rate}
        self._screen = None if render_mode is None else EnvRenderer(render_mode, self.scene, robot.step_time)
        self.movers = Movers(self.scene, self.config.movers, robot)
        """Ground truth: the scene as it stands now, and the people in it."""
        self._simulator = open_simulator(self.config.sim, self.scene, robot, self.movers)
        self._steps: int | None = None
        self.action_space = Box(-1, 1, (4,), np.float32)
        self.observation_space = self._observation_space()

    @cached_property
    def reachable(self) -> Reachable:
        """Ground truth: where the robot can get to from its start."""
        return Reachable(self.scene, np.array(self._home.position), self.config.robot.radius + SPARE)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Observation, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        start = self._home
        if self.config.start == "random":
            start = draw_start(self.scene, self.reachable, self.config.robot, self.np_random)
        self.start, self._steps = start, 0
        self._imu = Imu(self.config.imu, self.np_random.spawn(1)[0])  # a stream apart from the depth noise's
        self._seen: set[int] = set()
        self.movers.reset(np.array(start.position), self.np_random)
        reading = self._simulator.reset(start)
        observation = self._observe(reading, 0.0)
        self._newly_seen()
        return observation, self._info(reading)

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("call reset() before the first step, and after a collision")
        action = np.asarray(action)
        if action.shape != (4,) or action.dtype.kind not in "iuf" or not np.isfinite(action).all():
            raise InputError(f"an action is four finite numbers (forward, left, up, yaw rate); got {action.tolist()}")
        robot = self.config.robot
        reading = self._simulator.step(Command.from_action(action.astype(float), robot))
        self._steps += 1
        time = self._steps / robot.camera.rate
        observation, info = self._observe(reading, time), self._info(reading)
        reward = COLLISION_REWARD if info["collision"] else self._newly_seen() * REWARD_CELL**2
        if info["collision"]:
            self._steps = None
        return observation, reward, info["collision"], time >= self.config.duration - 1e-9, info

    def render(self) -> Any:
        return None if self._screen is None else self._screen.render()

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
        self._simulator.close()

    def _observe(self, reading: SimulatorOutput, time: float) -> Observation:
        robot, (body, _, imu), view = self.config.robot, reading.motion, reading.images
        imu = np.clip(self._imu.measure(imu, robot.step_time), -IMU_RANGE, IMU_RANGE)
        camera, T_world_camera = robot.camera.model, body @ robot.T_body_camera
        depth = measure_depth(view.depth, camera, self.config.noise, self.np_random)
        stamps = np.linspace(time - robot.step_time, time, len(imu) + 1)[1:]
        people = self.movers.people is not None
        labels = true_labels(self.scene, view, camera, T_world_camera, people) if self._labels else None
        samples = np.column_stack([stamps, imu])
        self.frame = Frame(time, view.colour, depth, camera, T_world_camera, samples, labels, robot.T_body_camera)
        if self._screen is not None:
            self._screen.record(self.frame)
        observation = {
            "colour": view.colour,
            "depth": np.fmin(np.fmax(depth, 0), np.float32(camera.far)),
            "pose": np.concatenate([body.position, body.quaternion], dtype=np.float32),
            "imu": imu.astype(np.float32),
        }
        return observation | ({"instances": labels.instances, "rooms": labels.rooms} if labels else {})

    def _info(self, reading: SimulatorOutput) -> dict[str, Any]:
        clearance = float(self.movers.distance(reading.motion.path).min()) - self.config.robot.radius
        return {"time": self.frame.time, "clearance": clearance, "collision": clearance <= 0}

    def _newly_seen(self) -> int:
        """How many cells hold a measured point for the first time."""
        before = len(self._seen)
        self._seen.update(cell_keys(self.frame.points(max(self.frame.camera.width // 64, 1)), REWARD_CELL).tolist())
        return len(self._seen) - before

    def _observation_space(self) -> gymnasium.Space:
        robot = self.config.robot
        image = robot.camera.height, robot.camera.width
        low, high = self.scene.bounds.grown(robot.max_speed * (self.config.duration + 1))
        spaces: dict[str, gymnasium.Space] = {
            "colour": Box(0, 255, (*image, 3), np.uint8),
            "depth": Box(0, robot.camera.far, image, np.float32),
            "pose": Box(np.r_[low, [-1] * 4].astype(np.float32), np.r_[high, [1] * 4].astype(np.float32)),
            "imu": Box(-IMU_RANGE, IMU_RANGE, (imu_samples(robot.step_time), 6), np.float32),
        }
        if self._labels:
            spaces["instances"] = Box(-1, len(self.scene.instances), image, np.int32)
            spaces["rooms"] = Box(-1, len(self.scene.rooms), image, np.int32)
        return Dict(spaces)
