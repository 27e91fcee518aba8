"""The loop: observe, map, score, act."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from mavscout.agents import Briefing, Stop, ignores_query, load_agent
from mavscout.config import RunConfig
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.recorder import Outcome, Recorder, Status
from mavscout.evaluation.scorer import Scorer
from mavscout.mapping.files import load_map
from mavscout.mapping.mapper import Mapper
from mavscout.mapping.search import Search


def fly(
    config: RunConfig,
    env: ExploreEnv,
    scorer: Scorer,
    watch: Callable[[Recorder], None],
    interrupt: Event,
    asides: Sequence[str] = (),
) -> Outcome:
    """Fly one episode. `watch` is called at each frame; setting `interrupt` ends the flight after that frame.

    `asides` are further queries, whose findings are recorded and which the agent never hears of.
    """
    mapper = Mapper(config.map, config.perception, load_map(config.initial_map) if config.initial_map else None)
    search = Search(mapper.map, mapper.encoder, config.query) if config.query and mapper.encoder else None
    rng = np.random.default_rng([config.seed, 1])  # a stream apart from the environment's
    told = None if ignores_query(policy := load_agent(config.agent)) else search
    agent = policy(Briefing(mapper.map, told, config.robot, env.scene.bounds, config.planner, rng, config.options))
    others = [Search(mapper.map, mapper.encoder, text) for text in asides] if mapper.encoder else []
    recorder = Recorder(mapper.map, search, scorer, config.evaluation.interval, others)

    _, info = env.reset(seed=config.seed)
    status: Status | None = None
    while True:
        mapper.integrate(env.frame)
        recorder.record(env.frame, info)
        watch(recorder)
        if status or interrupt.is_set():
            break
        command = agent.act(env.frame)
        if isinstance(command, Stop):
            status = command.value
            break
        _, _, collided, out_of_time, info = env.step(command.to_action(config.robot))
        status = "collision" if collided else "timeout" if out_of_time else None

    mapper.finish()
    return recorder.finish(status or "interrupted", config.duration)
