"""An hour in an office of ten times a home's area: time for a step, and memory, by ten minutes of flight.

    python benchmarks/scale.py [KEY=VALUE ...]

`scout` explores with the real model. When it has finished, the drone patrols, so the rest of the hour is revisits.
"""

import sys
from threading import Event
from time import process_time

import numpy as np
import psutil
from common import print_table

from mavscout.agents import Stop
from mavscout.agents.scout import ScoutAgent
from mavscout.config import RunConfig
from mavscout.core.settings import gather
from mavscout.episode import Episode
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from mavscout.planner.trajectory import Trajectory
from mavscout.scenarios.generator import generate

SETTINGS = "query=fire extinguisher", "duration=3600", "agent=__main__:Patrol"
AREA, PERIOD = 1200, 600


class Patrol(ScoutAgent):
    explored_at = None

    def act(self, frame):
        if self.explored_at is None:
            if (command := super().act(frame)) is not Stop.COMPLETE:
                return command
            self.explored_at = frame.time
        pilot = self.pilot
        pilot.observe(frame.time, frame.T_world_body)
        if not pilot.busy:
            routes, goals = pilot.routes(), self.briefing.rng.uniform(*self.briefing.bounds, (200, 3))
            way = Trajectory(routes.path_to(goals[np.isfinite(routes.lengths(goals))][0]), pilot.robot)
            courses = [(time, way.velocity(time, 1.0)) for time in np.arange(1, way.duration)]
            pilot.fly(way, [(time, np.arctan2(y, x)) for time, (x, y, _) in courses])
        return pilot.command()


def main(*settings):
    config, rows, marks = RunConfig.parse(gather(None, [*SETTINGS, *settings], {})), [], []

    def watch(episode):
        if episode.stack.frame.time >= PERIOD * len(marks):
            marks.append(process_time())
            if len(marks) > 1:
                map, step = episode.stack.map, (marks[-1] - marks[-2]) / (PERIOD * config.robot.camera.rate)
                mapped = episode.recorder.curves[-1]["completeness_observable"]
                held = sum(len(submap.contents()[0]) for submap in map.submaps), psutil.Process().memory_info().rss
                counts = len(map.keyframes), len(map.segments), *(round(size / 1e6) for size in held)
                rows.append([round(episode.stack.frame.time / 60), f"{mapped:.1%}", f"{1000 * step:.1f}", *counts])
                print(*rows[-1], file=sys.stderr, flush=True)

    with config.open_env(generate("office", 3, area=AREA)) as env:
        truth = Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation)
        episode = Episode(config, env, Scorer(truth, list(config.labels.values())))
        result = episode.fly(watch, Event()).result
    area = np.prod(env.scene.bounds.size[:2])
    print(f"{area:.0f} m², explored at {episode.stack.agent.explored_at} s, {result['status']}\n")
    print_table(["minutes", "mapped", "CPU ms a step", "keyframes", "segments", "submaps, MB", "process, MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
