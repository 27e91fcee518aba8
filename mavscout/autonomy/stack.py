"""The autonomy stack: a frame in, a command out."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mavscout.agents import Agent, Briefing, ignores_query, load_agent
from mavscout.autonomy.config import StackConfig
from mavscout.autonomy.executive import Ending, Executive
from mavscout.autonomy.localiser import Localiser
from mavscout.autonomy.mission import Goals, Mission
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame, UnposedFrame
from mavscout.core.mesh import Box
from mavscout.core.robot import Command, Robot, Stop
from mavscout.core.settings import nested
from mavscout.mapping.files import load_map
from mavscout.mapping.map import Map
from mavscout.mapping.mapper import Mapper
from mavscout.planner.views.openings import Opening
from mavscout.query.search import Search
from mavscout.slam.estimator import PoseEstimator

_NARROWER = 0.95
"""A frame's field of view may be this share of the one that the robot was planned for."""


class Stack:
    """Localises, maps, follows the mission and flies. It needs no simulator, and takes its time from the frames."""

    frame: Frame
    """The latest, at the pose that the map and the agent got."""
    agent: Agent
    """The policy. A stack without a robot has none."""

    def __init__(
        self,
        config: StackConfig | Mapping[str, Any],
        robot: Robot | None,
        bounds: Box | None = None,
        *,
        estimator: PoseEstimator | None = None,
        duration: float = math.inf,
        policy: type[Agent] | None = None,
    ) -> None:
        """Without a `robot` it only maps. `bounds` is the box to stay in, within the mission's own.

        With an `estimator`, such as `SlamConfig().open()`, the frames' own poses are ignored. With
        `mission.return_home`, the robot is back within `duration` (s). `policy` stands in for the config's `agent`.
        """
        self.config = config = config if isinstance(config, StackConfig) else StackConfig.parse(nested(config))
        self.robot = robot
        self.bounds = config.mission.within(bounds)
        if robot is not None:
            config.check_robot(robot)
        earlier = load_map(config.initial_map) if config.initial_map else None
        self._mapper = Mapper(config.map, config.perception, earlier, may_drift=estimator is not None)
        self.map = self._mapper.map
        """It has every tracked frame so far."""
        self.encoder = self._mapper.encoder
        """The vision-language model, unless `perception.mode` is `none`."""
        self.localiser = None if estimator is None else Localiser(estimator, self._mapper)
        self.mission = Mission(config.query, config.mission, self.map)
        """What is being looked for. `mission.redirect(words)` changes that in flight."""
        self._time = -math.inf
        self._executive: Executive | None = None
        if robot is not None:
            self.agent = self._brief(policy or load_agent(config.agent), robot)
            self._executive = Executive(self.agent, self.mission, duration if config.mission.return_home else None)

    def step(self, frame: Frame | UnposedFrame) -> Command | Stop:
        """Take a frame, and say what the robot should be doing by the next. It is `observe` and then `act`."""
        self.observe(frame)
        return self.act()

    def observe(self, frame: Frame | UnposedFrame) -> None:
        """Localise the frame, put it in the map, and move the mission on."""
        self._check(frame)
        self.frame = self._localise(frame)
        if self.localiser is None or self.localiser.tracking == "tracked":
            self._mapper.integrate(self.frame)
        if self._executive is not None:
            self._executive.advance(frame.time)

    def act(self) -> Command | Stop:
        """Plan if need be, and answer the frame that was last observed."""
        if self._executive is None:
            raise InputError("a stack without a robot only maps: call observe(frame)")
        if self.localiser is not None and self.localiser.tracking == "lost":
            self._executive.ending = "lost"
            return Stop.STUCK
        if self.localiser is not None and self._executive.pilot is not None:
            self._executive.pilot.allow_for(self.localiser.uncertainty)
        return self._executive.act(self.frame)

    @property
    def ending(self) -> Ending | None:
        """Why the agent's work ended, once it has: `explored`, `found`, `mapped`, `budget` or `lost`."""
        return None if self._executive is None else self._executive.ending

    @property
    def openings(self) -> list[Opening]:
        """After `Stop.BLOCKED`: the ways to unseen space that are left, each with a `position` and a `volume`."""
        return [] if self._executive is None else self._executive.openings

    def search(self, what: str | np.ndarray) -> Search:
        """Ask the map for words or an RGB picture. The agent does not hear of it."""
        return Search(self.map, what)

    def finish(self) -> Map:
        """Wait for the model to finish with the last frames, and return the map."""
        return self._mapper.finish()

    def _brief(self, policy: type[Agent], robot: Robot) -> Agent:
        config = self.config
        goals = () if ignores_query(policy) else Goals(self.mission)
        rng = np.random.default_rng([config.seed, 1])
        return policy(Briefing(self.map, goals, robot, self.bounds, config.planner, rng, config.options, self.encoder))

    def _check(self, frame: Frame | UnposedFrame) -> None:
        """A robot is only safe with frames that come in order, from the camera that its paths were planned for."""
        if self.robot is None:
            return
        if not frame.time > self._time:
            raise InputError(f"frames must come in time order; got {frame.time} s after {self._time} s")
        given, planned = frame.camera, self.robot.camera.model
        if min(given.horizontal_fov / planned.horizontal_fov, given.vertical_fov / planned.vertical_fov) < _NARROWER:
            raise InputError(
                f"the frame's camera sees less than the robot's; give the robot camera.width={given.width}, "
                f"camera.height={given.height} and camera.horizontal_fov={given.horizontal_fov:.3f}"
            )
        self._time = frame.time

    def _localise(self, frame: Frame | UnposedFrame) -> Frame:
        if isinstance(frame, UnposedFrame):
            if self.localiser is None:
                raise InputError("a frame without a pose needs a stack with an `estimator`")
            frame = frame.at(self.localiser.locate(frame))
        elif self.localiser is not None:
            frame = replace(frame, T_world_camera=self.localiser.locate(frame.unposed))
        return frame if self.robot is None else replace(frame, T_body_camera=self.robot.T_body_camera)
