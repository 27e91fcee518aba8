"""The keyframes, and which earlier ones show the same place: judged by where they lie, and by how they look."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose
from mavscout.slam.place_recognition import Places
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import ENOUGH, Alignment, align
from mavscout.slam.rgbd.features import Features, match
from mavscout.slam.rgbd.points import Points

Match = tuple[int, Alignment]
"""An earlier keyframe's number, and the alignment to it."""

RECENT = 10
"""A tie to one of this many keyframes before is odometry rather than a loop."""
_DRIFT, _DRIFT_SHARE = np.array([0.3, 0.1]), np.array([0.05, 0.01])
"""The most that odometry is believed to be off by (m, rad), and how that grows with each metre travelled."""
_LEAST_IN_VIEW, _MOST_TURN = 0.3, 0.9
"""Of a keyframe that is worth aligning to: the share of it in view, and the angle (rad)."""
_PROBES = 40
_CROWD, _SHARED = 10, 0.5
"""A view needs no more keyframes once so many earlier ones have this share of their surfaces in it."""
_AWAITING = 64
"""So many keyframes keep their images, for the model's embeddings come late."""
_BY_SKETCH, _BY_EMBEDDING, _WHEN_LOST = 1, 3, 5
"""How many of the most alike keyframes are tried."""


class View:
    """A shot's images, and what is worked out from them when it is first needed."""

    def __init__(self, shot: UnposedFrame) -> None:
        self.time, self.pyramid = shot.time, Pyramid.of(shot)

    @cached_property
    def points(self) -> Points:
        return Points.of(self.pyramid)

    @cached_property
    def features(self) -> Features:
        return Features.of(self.pyramid)


class Keyframe(NamedTuple):
    time: float
    points: Points
    features: Features
    travelled: float
    """Since the start, as a measure of how much drift there may be (m)."""

    @property
    def is_usable(self) -> bool:
        return len(self.points.patches) >= ENOUGH


class Atlas:
    """`poses` are always the keyframes' present estimates."""

    def __init__(self) -> None:
        self.keyframes: list[Keyframe] = []
        self._probes: list[np.ndarray] = []
        self._pyramids: dict[int, Pyramid] = {}
        self._tied: set[tuple[int, int]] = set()
        self._sketches, self._embeddings = Places(), Places()

    def add(self, keyframe: Keyframe, pyramid: Pyramid) -> None:
        number, patches = len(self.keyframes), keyframe.points.patches
        self.keyframes.append(keyframe)
        spread = np.arange(_PROBES) * len(patches) // _PROBES
        self._probes.append(patches[spread, :3] if len(patches) else np.zeros((_PROBES, 3)))
        self._pyramids[number] = pyramid
        self._pyramids.pop(number - _AWAITING, None)
        self._sketches.add(number, keyframe.features.sketch)

    def revisited(self, parent: int, poses: list[Pose]) -> list[Match]:
        """For the latest keyframe, which odometry has tied to `parent`."""
        number, pyramid = len(poses) - 1, self._pyramids[len(poses) - 1]
        self._tied.add((parent, number))
        aligned = (
            (other, align(self.keyframes[other].points, pyramid, poses[other].inverse() @ poses[number], coarsest=2))
            for other in self._in_view(pyramid, poses)
            if other != parent
        )
        near = self._accepted(number, aligned, poses)
        if any(other < number - RECENT for other, _ in near):
            return near
        alike = self._sketches.alike(self.keyframes[number].features.sketch, number - RECENT)
        return near + self._verified(number, alike[:_BY_SKETCH], poses)

    def duplicate(self, pyramid: Pyramid, pose: Pose, poses: list[Pose]) -> Match | None:
        """For a view that many keyframes show already: a firm match with the best of them, if there is one."""
        near, shares = self._shares(pyramid, pose, poses[:-RECENT])
        if np.count_nonzero(shares > _SHARED) < _CROWD:
            return None
        best = int(near[shares.argmax()])
        alignment = align(self.keyframes[best].points, pyramid, poses[best].inverse() @ pose, coarsest=2)
        return (best, alignment) if is_same_place(alignment) and alignment.is_firm else None

    def recognise(self, number: int, embedding: np.ndarray, poses: list[Pose]) -> list[Match]:
        """For a keyframe whose embedding has just come."""
        alike = self._embeddings.alike(embedding, number - RECENT)
        self._embeddings.add(number, embedding)
        return self._verified(number, alike[:_BY_EMBEDDING], poses) if number in self._pyramids else []

    def relocalise(self, lost: Keyframe, pyramid: Pyramid) -> list[Match]:
        """The first match for a view that could be anywhere, if there is one."""
        alike = [other for other, _ in self._sketches.alike(lost.features.sketch)[:_WHEN_LOST]]
        return list(islice((pair for pair in self._matched(lost, pyramid, alike) if is_same_place(pair[1])), 1))

    def _verified(self, number: int, alike: list[tuple[int, float]], poses: list[Pose]) -> list[Match]:
        untried = [other for other, _ in alike if (other, number) not in self._tied]
        return self._accepted(number, self._matched(self.keyframes[number], self._pyramids[number], untried), poses)

    def _matched(self, keyframe: Keyframe, pyramid: Pyramid, others: list[int]) -> Iterator[Match]:
        for other in others:
            for guess in match(self.keyframes[other].features, keyframe.features):
                yield other, align(self.keyframes[other].points, pyramid, guess, coarsest=2)

    def _accepted(self, number: int, matches: Iterable[Match], poses: list[Pose]) -> list[Match]:
        """Those that fit, and that drift can explain: two rooms may be alike down to the last tile."""
        accepted = []
        for other, alignment in matches:
            travelled = self.keyframes[number].travelled - self.keyframes[other].travelled
            drift = alignment.T_keyframe_frame.separation(poses[other].inverse() @ poses[number])
            if is_same_place(alignment) and (drift < _DRIFT + _DRIFT_SHARE * travelled).all():
                accepted.append((other, alignment))
                self._tied.add((other, number))
        return accepted

    def _in_view(self, pyramid: Pyramid, poses: list[Pose]) -> list[int]:
        """Of the keyframes whose surfaces the last one should see: the oldest, the best old and the oldest recent."""
        near, shares = self._shares(pyramid, poses[-1], poses[:-1])
        near, shares = near[shares > _LEAST_IN_VIEW], shares[shares > _LEAST_IN_VIEW]
        old = near < len(poses) - 1 - RECENT
        best = near[old][np.argsort(-shares[old], kind="stable")]
        return list(dict.fromkeys(np.r_[near[:1], best[:1], near[~old][:1]].tolist()))

    def _shares(self, pyramid: Pyramid, pose: Pose, poses: list[Pose]) -> tuple[np.ndarray, np.ndarray]:
        """The keyframes that are near a view and face its way, and the share of each one's surfaces that it shows."""
        depth, camera = pyramid.inverse_depth
        rotations = np.reshape([other.rotation for other in poses], (-1, 3, 3))
        positions = np.reshape([other.position for other in poses], (-1, 3))
        facing = rotations[:, :, 2] @ pose.rotation[:, 2] > np.cos(_MOST_TURN)
        near = np.flatnonzero(facing & (np.linalg.norm(positions - pose.position, axis=1) < camera.far / 2))
        probes = np.array([self._probes[number] for number in near]).reshape(-1, _PROBES, 3)
        points = pose.inverse().apply((probes @ rotations[near].mT + positions[near, None]).reshape(-1, 3))
        seen = camera.sees(points)
        u, v = (camera.project(points[seen]) + 0.499).astype(int).T
        seen[seen] = np.abs(1 / depth[v, u] - points[seen, 2]) < _DRIFT[0]
        return near, seen.reshape(-1, _PROBES).mean(1)


def is_same_place(alignment: Alignment) -> bool:
    return alignment.holds(conflict=0.08, likeness=0.5) and alignment.overlap > 0.2
