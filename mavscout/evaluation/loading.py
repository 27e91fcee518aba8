"""Ground truth for scoring what was made elsewhere, without a simulator."""

import numpy as np

from mavscout.env.config import EnvConfig
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import SPARE, Reachable, own_start
from mavscout.scenarios.scene import Start


def load_truth(env: EnvConfig, config: EvaluationConfig) -> Truth:
    """Of `env.scene`. Its robot and start decide what is observable: nothing, if there is no place to start."""
    scene = load_scene(env.scene, env.up, env.scale)
    radius = env.robot.radius
    start = env.start if isinstance(env.start, Start) else own_start(scene, radius)
    reachable = None if start is None else Reachable(scene, np.array(start.position), radius + SPARE)
    return Truth(scene, reachable, env.robot.camera.model, config)
