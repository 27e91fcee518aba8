"""How much of a scene's free volume a camera has had in sight, from its path alone. See docs/metrics.md."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose, Track
from mavscout.evaluation.observable import observable
from mavscout.scenarios.reachable import Reachable
from mavscout.scenarios.scene import Scene

EXPLORED = 0.98
"""The share of the free volume at which a scene counts as explored."""
_ON_A_SURFACE = 0.005
"""A sample this near to a surface is left out: a ray's slack would show it from the far side (m)."""
_DIRECTIONS = 64
"""In which a sample looks for a reachable place. One in the air needs far fewer than one on a surface."""
_BATCH = 16
"""Poses whose rays are cast together."""


@dataclass(frozen=True, eq=False)
class Coverage:
    """What one path saw of a free volume."""

    first_seen: np.ndarray
    """(n,): when each sample was first in sight (s); +inf if never."""
    size: float
    """Of the whole free volume (m^3)."""

    def share(self, time: float = np.inf) -> float:
        """Of the free volume that was seen by then; by default, in the end."""
        is_seen = np.isfinite(self.first_seen) & (self.first_seen <= time)
        return float(is_seen.sum() / max(len(is_seen), 1))

    def time_to(self, share: float = EXPLORED) -> float | None:
        """When that share had been seen; None if never."""
        if self.share() < share:
            return None
        return float(np.quantile(self.first_seen, share, method="inverted_cdf"))

    def at(self, time: float) -> dict[str, float | None]:
        """A point of the curves. None where there is no free volume, as for a robot that is shut in."""
        share = self.share(time)
        return {"volume_seen": share if self.size else None, "cubic_metres_seen": share * self.size}

    def metrics(self) -> dict[str, float | None]:
        return self.at(np.inf) | {"time_to_98": self.time_to()}


@dataclass(frozen=True, eq=False)
class FreeVolume:
    """The part of a scene's box that a level camera can see from where the robot can fly, as uniform samples.

    That leaves out the inside of walls, sealed rooms, and the air outside a closed building.
    """

    points: np.ndarray
    """(n, 3)."""
    size: float
    """m^3."""
    camera: Camera

    @staticmethod
    def of(scene: Scene, reachable: Reachable, camera: Camera, samples: int = 20_000) -> FreeVolume:
        """`samples` are spread over the whole box, and those that are not free are dropped."""
        box = scene.bounds
        points = box.low + box.size * qmc.Halton(3, rng=0).random(samples)
        points = points[np.isinf(scene.proximity.distance(points, _ON_A_SURFACE))]
        is_free = observable(points, scene, reachable, camera, _DIRECTIONS)
        return FreeVolume(points[is_free], float(box.size.prod() * is_free.mean()) if len(points) else 0.0, camera)

    def coverage(self, scene: Scene, track: Track) -> Coverage:
        """`track` has the camera's poses in the world. Nothing is seen between two of them."""
        times = np.array(list(track))
        poses = list(track.values())
        first_seen = np.full(len(self.points), np.inf)
        unseen = np.arange(len(self.points))
        for first in range(0, len(poses), _BATCH):
            viewers, samples = self.in_sight(scene, poses[first : first + _BATCH], unseen)
            np.minimum.at(first_seen, samples, times[first + viewers])
            unseen = unseen[np.isinf(first_seen[unseen])]
        return Coverage(first_seen, self.size)

    def in_sight(self, scene: Scene, poses: list[Pose], among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a pose and a sample that is in its frustum and not hidden, as two arrays of indices."""
        eyes = np.array([pose.position for pose in poses])
        reach = self.camera.far * np.linalg.norm(self.camera.rays[[0, -1], [0, -1]], axis=1).max()
        points = self.points[among]
        is_near = ((points >= eyes.min(0) - reach) & (points <= eyes.max(0) + reach)).all(1)
        near = points[is_near]
        viewers, columns = np.nonzero([self.camera.sees((near - pose.position) @ pose.rotation) for pose in poses])
        is_visible = scene.rays.visible(eyes[viewers], near[columns])
        return viewers[is_visible], among[is_near][columns[is_visible]]
