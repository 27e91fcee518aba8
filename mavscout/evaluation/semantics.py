"""How well a map names what it holds: mAcc and f-mIoU over a scene's labels, and precision and recall of findings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.cells import cell_keys
from mavscout.core.errors import InputError
from mavscout.evaluation.metrics import match_findings
from mavscout.evaluation.truth import Subject
from mavscout.mapping.map import Map
from mavscout.mapping.segments.footprint import CUBE
from mavscout.perception.encoder import Encoder, unit
from mavscout.scenarios.scene import Scene

IGNORED = frozenset({"other", ""})
SEEN = 0.1
"""An instance was seen if the keyframes showed this share of its observable surface."""
_DENSITY = 200.0
"""Samples to the square metre."""


class LabelScore(NamedTuple):
    mean_accuracy: float
    """mAcc: the mean, over the classes, of the share of their samples that are named right."""
    weighted_iou: float
    """f-mIoU: the mean of the classes' intersections over unions, weighted by their samples."""
    accuracies: dict[str, float]


class FindingScore(NamedTuple):
    reported: int
    true: int
    seen: int
    """Instances."""
    found: int
    """Of those."""

    @property
    def precision(self) -> float | None:
        return self.true / self.reported if self.reported else None

    @property
    def recall(self) -> float | None:
        return self.found / self.seen if self.seen else None


def score_labels(map: Map, encoder: Encoder, scene: Scene) -> LabelScore:
    """Each sample that a keyframe saw takes the label, of the scene's, that the segments nearest to it vote for."""
    labels = sorted({instance.label for instance in scene.instances} - IGNORED)
    points, faces = scene.mesh.sample(_DENSITY, np.random.default_rng(0))
    classes = np.array([-1 if thing.label in IGNORED else labels.index(thing.label) for thing in scene.instances])
    classes = classes[scene.face_instances[faces]]
    scored = (classes >= 0) & seen_by_keyframes(points, map, scene)
    footprint = map.footprint(map.segments["weights"] > 0)
    if not scored.any() or not len(footprint.ids):
        raise InputError(f"the map's keyframes show nothing labelled in {scene.name}; was it made there?")
    _, nearest = KDTree(footprint.points).query(points[scored])
    keys, cells = np.unique(cell_keys(footprint.points[nearest], CUBE * map.config.voxel), return_inverse=True)
    answers = map.vote(keys, unit(map.segments["sums"]) @ encoder.encode_texts(labels).T).argmax(1)
    return label_score(classes[scored], answers[cells], labels)


def label_score(classes: np.ndarray, answers: np.ndarray, labels: Sequence[str]) -> LabelScore:
    """Classes without samples are left out."""
    size = len(labels)
    confusion = np.bincount(classes * size + answers, minlength=size * size).reshape(size, size)
    right, samples, answered = np.diag(confusion), confusion.sum(1), confusion.sum(0)
    present = np.flatnonzero(samples)
    accuracies = right[present] / samples[present]
    ious = right[present] / (samples + answered - right)[present]
    by_label = {labels[index]: float(accuracy) for index, accuracy in zip(present.tolist(), accuracies, strict=True)}
    return LabelScore(float(accuracies.mean()), float(np.average(ious, weights=samples[present])), by_label)


def score_findings(positions: np.ndarray, subjects: Sequence[Subject], map: Map, scene: Scene) -> FindingScore:
    """(n, 3) findings against a target's instances, matched one to one."""
    observable = [subject.points[subject.observable] for subject in subjects]
    shares = [seen_by_keyframes(points, map, scene).sum() / max(len(points), 1) for points in observable]
    seen = [subject for subject, share in zip(subjects, shares, strict=True) if share >= SEEN]
    true, found = (int(match_findings(positions, instances).sum()) for instances in (subjects, seen))
    return FindingScore(len(positions), true, len(seen), found)


def seen_by_keyframes(points: np.ndarray, map: Map, scene: Scene) -> np.ndarray:
    seen = np.zeros(len(points), bool)
    for keyframe in map.keyframes:
        T_world_camera = map.T_world_keyframe(keyframe)
        tried = np.flatnonzero(~seen & keyframe.camera.sees(T_world_camera.inverse().apply(points)))
        seen[tried] = scene.rays.visible(T_world_camera.position, points[tried])
    return seen
