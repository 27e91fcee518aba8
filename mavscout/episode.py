"""The loop: observe, map, score, act."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from mavscout.agents import Briefing, Stop, ignores_query, load_agent
from mavscout.agents.escort import Escort
from mavscout.agents.mission import Mission
from mavscout.config import RunConfig
from mavscout.core.frame import Frame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.threads import serial_blas
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.drift import Drift
from mavscout.evaluation.recorder import Outcome, Recorder, Status
from mavscout.evaluation.scorer import Scorer
from mavscout.mapping.files import load_map
from mavscout.mapping.localiser import Localiser
from mavscout.mapping.mapper import Mapper
from mavscout.mapping.search import Search


class Episode:
    frame: Frame
    """The latest, as the mapper and the agent got it."""

    def __init__(self, config: RunConfig, env: ExploreEnv, scorer: Scorer, asides: Sequence[str] = ()) -> None:
        """`asides` are further queries, whose findings are recorded and which the agent never hears of."""
        self.config, self._env = config, env
        earlier = load_map(config.initial_map) if config.initial_map else None
        self._mapper = Mapper(config.map, config.perception, earlier)
        self.map, self.encoder = self._mapper.map, self._mapper.encoder
        self.mission = Mission(config.query, config.mission, self.map, self.encoder)

        told = [] if ignores_query(policy := load_agent(config.agent)) else self.mission.searches
        self.bounds, rng = config.mission.within(env.scene.bounds), np.random.default_rng([config.seed, 1])
        self.agent = policy(Briefing(self.map, told, config.robot, self.bounds, config.planning, rng, config.options))
        self._escort = Escort(self.agent, self.mission, config.duration if config.mission.return_home else None)
        others = {text: Search(self.map, self.encoder, text) for text in asides} if self.encoder else {}
        self.recorder = Recorder(self.map, self.mission.asked, scorer, config.evaluation.interval, others)

    def fly(self, watch: Callable[["Episode"], None], interrupt: Event) -> Outcome:
        """`watch` is called at each frame; setting `interrupt` ends the flight after that frame."""
        with serial_blas():
            return self._fly(watch, interrupt)

    def _fly(self, watch: Callable[["Episode"], None], interrupt: Event) -> Outcome:
        config, env = self.config, self._env
        _, info = env.reset(seed=config.seed)
        config.mission.check_start(np.array(env.start.position), config.robot.radius + config.planner.margin)
        localiser = self.recorder.localiser = self._localiser()
        status: Status | None = None
        while True:
            if localiser is None:
                self._mapper.integrate(frame := env.frame)
            else:
                frame = localiser.integrate(env.frame.unposed, env.frame.labels)
            self.frame, is_lost = frame, localiser is not None and localiser.tracking == "lost"
            self._escort.advance(self.frame.time)
            self.recorder.record(env.frame, info)
            watch(self)
            if status or interrupt.is_set():
                break
            command = Stop.STUCK if is_lost else self._escort.act(frame)
            if isinstance(command, Stop):
                status = command.value
                break
            _, _, collided, out_of_time, info = env.step(command.to_action(config.robot))
            status = "collision" if collided else "timeout" if out_of_time else None

        self._mapper.finish()
        ending = "lost" if is_lost and status == "stuck" else self._escort.ending
        return self.recorder.finish(status or "interrupted", ending, config.duration, config.labels)

    def _localiser(self) -> Localiser | None:
        """SLAM is told where the drone takes off from, as the agent is told its bounds, and nothing else."""
        config, env = self.config, self._env
        if config.poses == "drift":
            rng = np.random.default_rng([config.seed, 3])  # 1 is the agent's stream, and 2 that of a sweep's starts
            return Localiser(Drift(config.drift, lambda: env.frame.T_world_camera, rng), self._mapper)
        if config.poses == "slam":
            start = Pose.from_yaw(env.start.position, env.start.yaw) @ T_BODY_CAMERA
            return Localiser(config.slam.open(start), self._mapper)
        return None
