"""Scoring any mesh, from any system, against a scene."""

import numpy as np

from mavscout.core.errors import InputError, unknown
from mavscout.core.mesh import Mesh
from mavscout.env.config import EnvConfig
from mavscout.evaluation.comparison import Change, Comparison, Score
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import SPARE, Reachable, own_start
from mavscout.scenarios.scene import Start


def evaluate_mesh(mesh: Mesh, env: EnvConfig, config: EvaluationConfig, target: str | None = None) -> Score:
    """Against `env.scene`, or one label in it. The robot and start in `env` decide what is observable.

    In a scene that has no place to start from, such as a lone object, nothing is.
    """
    scene, radius = load_scene(env.scene), env.robot.radius
    start = env.start if isinstance(env.start, Start) else own_start(scene, radius)
    reachable = None if start is None else Reachable(scene, np.array(start.position), radius + SPARE)
    truth = Truth(scene, reachable, env.robot.camera.model, config)
    subjects = [truth.whole] if target is None else truth.target(target)
    if not subjects:
        labels = sorted({thing.label for things in (scene.instances, scene.rooms) for thing in things} - {""})
        raise InputError(f"{scene.name}: {unknown('target', str(target), labels)}")
    comparison = Comparison(truth, subjects)
    comparison.update(Change.whole(mesh))
    return comparison.score(subjects)
