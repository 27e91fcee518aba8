"""The loop: observe, map, score, act."""

from collections.abc import Callable
from threading import Event

import numpy as np

from mavscout.agents import AGENTS
from mavscout.agents.agent import Briefing, Stop
from mavscout.config import RunConfig
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.recorder import Outcome, Recorder, Status
from mavscout.evaluation.scorer import Scorer
from mavscout.mapping.files import load_map
from mavscout.mapping.mapper import Mapper
from mavscout.mapping.search import Search


def fly(
    config: RunConfig, env: ExploreEnv, scorer: Scorer, watch: Callable[[Recorder], None], interrupt: Event
) -> Outcome:
    """Fly one episode. `watch` is called at each frame; setting `interrupt` ends the flight after that frame."""
    mapper = Mapper(config.map, config.perception, load_map(config.initial_map) if config.initial_map else None)
    search = Search(mapper.map, mapper.encoder, config.query) if config.query and mapper.encoder else None
    rng = np.random.default_rng([config.seed, 1])  # a stream apart from the environment's
    agent = AGENTS[config.agent](Briefing(mapper.map, search, config.robot, env.scene.bounds, config.planner, rng))
    recorder = Recorder(mapper.map, search, scorer, config.evaluation.interval)

    _, info = env.reset(seed=config.seed)
    status: Status | None = None
    while True:
        mapper.integrate(env.frame)
        recorder.record(env.frame, info)
        watch(recorder)
        if status := status or ("interrupted" if interrupt.is_set() else None):
            break
        command = agent.act(env.frame)
        if isinstance(command, Stop):
            status = command.value
            break
        _, _, collided, out_of_time, info = env.step(command.to_action(config.robot))
        status = "collision" if collided else "timeout" if out_of_time else None

    mapper.finish()
    return recorder.finish(status, config.duration)
