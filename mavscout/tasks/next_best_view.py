"""`mavscout/NextBestView-v0`: the stack maps, proposes views and flies; the policy picks. See docs/agents.md."""

from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary

from mavscout.agents import FindAnythingAgent
from mavscout.autonomy import Stack
from mavscout.core.errors import InputError
from mavscout.core.words import label_of
from mavscout.env.explore import ExploreEnv, refuse_options
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from mavscout.planner.views import Viewpoint
from mavscout.tasks.config import TaskConfig

COLLISION_REWARD = -1.0
MAX_COST = 3600.0
"""s."""
Observation = dict[str, np.ndarray]


class NextBestViewEnv(gymnasium.Env[Observation, np.int64]):
    """Keyword arguments are the keys of `TaskConfig`. Without a query, no model is run unless one is asked for."""

    metadata = ExploreEnv.metadata

    def __init__(self, render_mode: str | None = None, **keys: Any) -> None:
        self.config = config = TaskConfig.parse(keys if keys.get("query") else {"perception": {"mode": "none"}} | keys)
        self._env = config.open_env(render_mode=render_mode)
        self.render_mode = render_mode
        self._truth = Truth(self._env.scene, self._env.reachable, config.robot.camera.model, config.evaluation)
        self._targets = [config.scored] if config.scored else []
        for why in Scorer(self._truth, self._targets).unscored.values():
            raise InputError(f"{config.scored!r} cannot be rewarded: {why}; name a label as `target`")
        self._slots = config.planner.candidates
        self._is_over = True
        self._highs = {"gain": config.robot.camera.far, "cost": MAX_COST, "similarity": 1.0}
        features = {name: Box(0, high, (self._slots,), np.float32) for name, high in self._highs.items()}
        self.observation_space: Any = Dict({**features, "mask": MultiBinary(self._slots)})
        self.action_space = Discrete(self._slots)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Observation, dict[str, Any]]:
        """Take off, and turn on the spot until there are views to choose from."""
        refuse_options(options)
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        config = self.config.stack.model_copy(update={"seed": seed})
        self._stack = Stack(config, self.config.robot, self._env.scene.bounds, policy=FindAnythingAgent)
        self._agent = cast(FindAnythingAgent, self._stack.agent)
        self._scorer = Scorer(self._truth, self._targets)
        self._env.reset(seed=seed)
        self._collided = self._out_of_time = self._is_over = False
        self._take_frame()
        self._fly()
        return self._observation(), self._info()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Fly to a view. The views fill the first slots, and an empty slot counts round to one of them."""
        if self._is_over:
            raise gymnasium.error.ResetNeeded("call reset() before the first step, and after the last")
        if not self.action_space.contains(action):
            raise InputError(f"an action is a whole number from 0 to {self._slots - 1}; got {action!r}")
        before = sum(self._progress().values())
        if self._views:
            self._agent.planner.fly_to(self._viewer, self._views[int(action) % len(self._views)])
            self._fly(at_least_a_frame=True)
        reward = sum(self._progress().values()) - before + COLLISION_REWARD * self._collided
        self._is_over = not self._views or self._out_of_time
        return self._observation(), reward, not self._views, self._out_of_time, self._info()

    def action_masks(self) -> np.ndarray:
        """Which slots hold a view, under the name that masked policies look for."""
        return np.arange(self._slots) < len(self._views)

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _take_frame(self) -> None:
        self._stack.observe(self._env.frame)
        self._agent.planner.observe(self._stack.frame)

    def _fly(self, at_least_a_frame: bool = False) -> None:
        """Until the pilot arrives or brakes. Then score the map, and propose the next views."""
        pilot = self._agent.pilot
        while (pilot.busy or at_least_a_frame) and not (self._collided or self._out_of_time):
            _, _, self._collided, self._out_of_time, _ = self._env.step(pilot.command().to_action(self.config.robot))
            self._take_frame()
            at_least_a_frame = False
        self._scorer.update(self._env.frame.time, self._stack.map.volume)
        self._viewer, views, _ = self._agent.planner.propose()
        self._views: list[Viewpoint] = [] if self._collided else views

    def _observation(self) -> Observation:
        columns: dict[str, Any] = {
            "gain": [view.gain for view in self._views],
            "cost": [view.time for view in self._views],
            "similarity": self._agent.matches[: len(self._views)],
        }
        empty = (0, self._slots - len(self._views))
        padded = {name: np.pad(np.clip(columns[name], 0, high), empty) for name, high in self._highs.items()}
        return {name: row.astype(np.float32) for name, row in padded.items()} | {
            "mask": self.action_masks().astype(np.int8)
        }

    def _progress(self) -> dict[str, float]:
        """The shares of the observable surface that are mapped."""
        prefixes = {"scene": ""} | ({"target": f"{label_of(self._targets[0])}."} if self._targets else {})
        return {name: self._scorer.latest[f"{start}completeness_observable"] or 0.0 for name, start in prefixes.items()}

    def _info(self) -> dict[str, Any]:
        return {"time": self._env.frame.time, "collision": self._collided, **self._progress()}
