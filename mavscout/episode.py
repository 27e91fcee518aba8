"""The loop: observe, score, act."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from mavscout.autonomy import Stack
from mavscout.config import RunConfig
from mavscout.core.interruption import UNGUARDED, Guard
from mavscout.core.pose import Pose
from mavscout.core.robot import Stop
from mavscout.core.threads import serial_blas
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.drift import Drift
from mavscout.evaluation.recorder import Outcome, Recorder, Status
from mavscout.evaluation.scorer import Scorer
from mavscout.slam.estimator import PoseEstimator


class Episode:
    """A simulator, a stack and a scorer in one loop."""

    def __init__(self, config: RunConfig, env: ExploreEnv, scorer: Scorer, extra_queries: Sequence[str] = ()) -> None:
        """The findings of `extra_queries` are recorded too, and the agent never hears of them."""
        self.config = config
        self.env = env
        _, self._info = env.reset(seed=config.seed)
        config.check_start(env)
        self.stack = Stack(
            config.stack, config.robot, env.scene.bounds, estimator=self._estimator(), duration=config.duration
        )
        self.recorder = Recorder(self.stack, scorer, config.evaluation.interval, extra_queries)
        self._on_end: list[Callable[[Status], None]] = []

    def on_end(self, callback: Callable[[Status], None]) -> None:
        """Have it called when the flight ends, before that is scored."""
        self._on_end.append(callback)

    def fly(self, watch: Callable[[Episode], None], interrupt: Event, guard: Guard = UNGUARDED) -> Outcome:
        """`watch` is called at each frame; setting `interrupt` ends the flight after that frame.

        So does an error that `guard` holds back, and the flight is then scored as far as it got.
        """
        status: Status = "interrupted"
        with serial_blas():
            with guard:
                status = self._loop(watch, interrupt)
            for callback in self._on_end:
                callback(status)
            return self.recorder.finish(status, self.config.duration, self.config.labels, guard)

    def _loop(self, watch: Callable[[Episode], None], interrupt: Event) -> Status:
        env, stack = self.env, self.stack
        status: Status | None = None
        while True:
            stack.observe(env.frame)
            self.recorder.record(env.frame, self._info)
            watch(self)
            if status or interrupt.is_set():
                return status or "interrupted"
            command = stack.act()
            if isinstance(command, Stop):
                return command.value
            _, _, collided, out_of_time, self._info = env.step(command.to_action(self.config.robot))
            status = "collision" if collided else "timeout" if out_of_time else None

    def _estimator(self) -> PoseEstimator | None:
        """SLAM is told where the drone takes off from, as the agent is told its bounds, and nothing else."""
        config, env = self.config, self.env
        if config.poses == "drift":
            rng = np.random.default_rng([config.seed, 3])  # 1 is the agent's stream, and 2 that of a sweep's starts
            return Drift(config.drift, lambda: env.frame.T_world_camera, rng)
        if config.poses == "slam":
            return config.slam.open(Pose.from_yaw(env.start.position, env.start.yaw) @ config.robot.T_body_camera)
        return None
