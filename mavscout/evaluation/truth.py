"""Ground truth to score against: samples of the whole scene and its free volume, or of a target's objects and rooms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box, Mesh
from mavscout.core.words import label_of
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.observable import observable
from mavscout.evaluation.volume import FreeVolume
from mavscout.scenarios.reachable import Reachable
from mavscout.scenarios.scene import ROOM_SLACK, Room, Scene

BESIDE = 0.05
"""The mesh within this distance of an object's box counts toward its RMSE (m)."""
FINDING_REACH = 0.5
"""A finding within this distance of an object's box is true (m)."""


@dataclass(frozen=True, eq=False)
class Subject:
    """One thing to be mapped: an object, a room, or the whole scene."""

    shape: Box | Room | None
    points: np.ndarray
    """Uniform by area."""
    observable: np.ndarray
    density: float
    """Points to the square metre."""

    @cached_property
    def box(self) -> Box:
        """All that `covers` can be true for."""
        if isinstance(self.shape, Room):
            return self.shape.box.grown(ROOM_SLACK)
        return self.shape.grown(BESIDE) if self.shape else Box(np.full(3, -np.inf), np.full(3, np.inf))

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Which points of a reconstruction are in it or next to it."""
        return self.shape.contains(points) if isinstance(self.shape, Room) else self.box.contains(points)

    def found_by(self, points: np.ndarray) -> np.ndarray:
        """Which findings would be true for it."""
        return self.shape.distance(points) <= FINDING_REACH if isinstance(self.shape, Box) else self.covers(points)


class Truth:
    def __init__(self, scene: Scene, reachable: Reachable | None, camera: Camera, config: EvaluationConfig) -> None:
        self.scene, self.config = scene, config
        self._reachable, self._camera = reachable, camera
        self.samples: dict[str | None, list[Subject]] = {}
        """What has been prepared, by label; None is the whole scene. It may be filled from another process's."""

    @cached_property
    def volume(self) -> FreeVolume:
        """It too may be set from another process's."""
        if self._reachable is None:
            return FreeVolume(np.zeros((0, 3)), 0.0, self._camera)
        return FreeVolume.of(self.scene, self._reachable, self._camera, self.config.scene_samples // 2)

    @property
    def whole(self) -> Subject:
        if None not in self.samples:
            mesh = self.scene.mesh
            self.samples[None] = [self._subject(None, mesh, self.config.scene_samples / mesh.areas.sum())]
        return self.samples[None][0]

    def target(self, name: str) -> list[Subject]:
        """Every object and room with this label."""
        if (label := label_of(name)) not in self.samples:
            self.samples[label] = self._labelled(label) if label else []
        return self.samples[label]

    def _labelled(self, label: str) -> list[Subject]:
        scene, count = self.scene, self.config.target_samples
        subjects = []
        for index, instance in enumerate(scene.instances):
            if instance.label == label and (mesh := scene.mesh.select(scene.face_instances == index)).areas.any():
                subjects.append(self._subject(instance.box, mesh, count / mesh.areas.sum()))
        for room in scene.rooms:
            if room.label == label:
                x, y, z = room.box.size
                mesh = scene.mesh.select(scene.mesh.touching(room.box.grown(ROOM_SLACK)))
                subjects.append(self._subject(room, mesh, count / (2 * (x * y + y * z + z * x))))
        return subjects

    def _subject(self, shape: Box | Room | None, mesh: Mesh, density: float) -> Subject:
        points, _ = mesh.sample(density, np.random.default_rng(0))
        if isinstance(shape, Room):
            points = points[shape.contains(points)]
        if self._reachable is None:
            return Subject(shape, points, np.zeros(len(points), bool), density)
        return Subject(shape, points, observable(points, self.scene, self._reachable, self._camera), density)
