"""Scoring any mesh, from any system, or a saved map against a scene."""

from typing import Any

import numpy as np

from mavscout.core.errors import InputError, unknown
from mavscout.core.mesh import Mesh
from mavscout.env.config import EnvConfig
from mavscout.evaluation.comparison import Change, Comparison, Score
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.loading import load_truth
from mavscout.evaluation.semantics import score_findings, score_labels
from mavscout.evaluation.truth import Subject, Truth
from mavscout.mapping.map import Map
from mavscout.perception.config import load_encoder
from mavscout.query.search import Search


def evaluate_mesh(mesh: Mesh, env: EnvConfig, config: EvaluationConfig, target: str | None = None) -> Score:
    """Against `env.scene`, or one label in it. The robot and start in `env` decide what is observable.

    In a scene that has no place to start from, such as a lone object, nothing is.
    """
    return _compare(mesh, *_truth(env, config, target))


def evaluate_map(map: Map, env: EnvConfig, config: EvaluationConfig, target: str | None = None) -> dict[str, Any]:
    """Its mesh; and if it has language, its findings for the target, or without one its mAcc and f-mIoU."""
    truth, subjects = _truth(env, config, target)
    scores = _compare(map.mesh(), truth, subjects)._asdict()
    if map.encoder is None:
        return scores
    encoder = load_encoder(map.perception)
    if target is None:
        return scores | score_labels(map, encoder, truth.scene)._asdict()
    positions = np.array([finding.position for finding in Search(map, target).findings()]).reshape(-1, 3)
    found = score_findings(positions, subjects, map, truth.scene)
    return scores | {"precision": found.precision, "recall": found.recall}


def _truth(env: EnvConfig, config: EvaluationConfig, target: str | None) -> tuple[Truth, list[Subject]]:
    truth = load_truth(env, config)
    scene = truth.scene
    subjects = [truth.whole] if target is None else truth.target(target)
    if not subjects:
        labels = sorted({thing.label for things in (scene.instances, scene.rooms) for thing in things} - {""})
        raise InputError(f"{scene.name}: {unknown('target', str(target), labels)}")
    return truth, subjects


def _compare(mesh: Mesh, truth: Truth, subjects: list[Subject]) -> Score:
    comparison = Comparison(truth, subjects)
    comparison.update(Change.whole(mesh))
    return comparison.score(subjects)
