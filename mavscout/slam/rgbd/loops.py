"""Loop detection and relocalisation: candidates by proximity and by appearance, verified by dense alignment."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mavscout.core.pose import Pose
from mavscout.slam.place_recognition import PlaceCandidate, PlaceIndex
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import Alignment, align
from mavscout.slam.rgbd.features import match_features
from mavscout.slam.rgbd.keyframe import RgbdKeyframe
from mavscout.slam.rgbd.shading import without_shading
from mavscout.slam.surfels import POSITION

MIN_LOOP_GAP = 10
"""An edge between keyframes whose numbers differ by no more than this counts as odometry, and not as a loop."""
_MAX_DRIFT = np.array([0.3, 0.1])
"""The most that odometry is assumed to be off by (m, rad)."""
_MAX_DRIFT_RATE = np.array([0.05, 0.01])
"""How that grows with each metre travelled."""
_MIN_COVISIBILITY = 0.3
"""A keyframe is worth aligning to if this share of it is in view."""
_MAX_VIEW_ANGLE = 0.9
"""Between the optical axes of covisible keyframes (rad)."""
_SAMPLES = 40
"""How many of a keyframe's surfels are projected to estimate covisibility."""
_REDUNDANT_COUNT = 10
_REDUNDANT_COVISIBILITY = 0.5
"""A keyframe may be redundant once `_REDUNDANT_COUNT` earlier ones are this covisible with it."""
_KEPT_PYRAMIDS = 64
"""The latest keyframes keep their images, since the model's embeddings come late."""

# How many of the most similar keyframes are verified.
_CANDIDATES_BY_HISTOGRAM = 1
_CANDIDATES_BY_EMBEDDING = 3
_CANDIDATES_WHEN_LOST = 5


class KeyframeMatch(NamedTuple):
    """An earlier keyframe's number, and the alignment to it."""

    keyframe: int
    alignment: Alignment


class KeyframeDatabase:
    """All keyframes, searchable for those that show a given place.

    It holds no poses. Its methods take `poses`: each keyframe's present `T_world_camera`, by number.
    """

    def __init__(self) -> None:
        self.keyframes: list[RgbdKeyframe] = []
        self._samples: list[np.ndarray] = []
        self._pyramids: dict[int, Pyramid] = {}
        self._connected: set[tuple[int, int]] = set()
        self._by_histogram = PlaceIndex()
        self._by_embedding = PlaceIndex()

    def add(self, keyframe: RgbdKeyframe, pyramid: Pyramid) -> None:
        number = len(self.keyframes)
        self.keyframes.append(keyframe)
        surfels = keyframe.points.surfels
        sampled = np.arange(_SAMPLES) * len(surfels) // _SAMPLES
        self._samples.append(surfels[sampled, POSITION] if len(surfels) else np.zeros((_SAMPLES, 3)))
        self._pyramids[number] = pyramid
        self._pyramids.pop(number - _KEPT_PYRAMIDS, None)
        self._by_histogram.add(number, keyframe.features.histogram)

    def detect_loops(self, parent: int, poses: list[Pose]) -> list[KeyframeMatch]:
        """For the latest keyframe, which odometry connects to `parent`: by proximity, and failing that by histogram."""
        number = len(poses) - 1
        pyramid = self._pyramids[number]
        self._connected.add((parent, number))
        aligned = (
            self._align(other, pyramid, poses[other].inverse() @ poses[number])
            for other in self._proximity_candidates(pyramid, poses)
            if other != parent
        )
        nearby = self._accept(number, aligned, poses)
        if any(match.keyframe < number - MIN_LOOP_GAP for match in nearby):
            return nearby
        similar = self._by_histogram.search(self.keyframes[number].features.histogram, number - MIN_LOOP_GAP)
        return nearby + self._verify(number, similar[:_CANDIDATES_BY_HISTOGRAM], poses)

    def detect_loops_by_embedding(self, number: int, embedding: np.ndarray, poses: list[Pose]) -> list[KeyframeMatch]:
        """For a keyframe whose embedding has just come."""
        similar = self._by_embedding.search(embedding, number - MIN_LOOP_GAP)
        self._by_embedding.add(number, embedding)
        return self._verify(number, similar[:_CANDIDATES_BY_EMBEDDING], poses) if number in self._pyramids else []

    def find_duplicate(self, pyramid: Pyramid, pose: Pose, poses: list[Pose]) -> KeyframeMatch | None:
        """If many keyframes show this view already: the match with the most covisible, if it is well constrained."""
        numbers, covisibility = self._covisibility(pyramid, pose, poses[:-MIN_LOOP_GAP])
        if np.count_nonzero(covisibility > _REDUNDANT_COVISIBILITY) < _REDUNDANT_COUNT:
            return None
        best = int(numbers[covisibility.argmax()])
        match = self._align(best, pyramid, poses[best].inverse() @ pose)
        return match if _is_same_place(match.alignment) and match.alignment.is_well_constrained else None

    def relocalise(self, lost: RgbdKeyframe, pyramid: Pyramid) -> KeyframeMatch | None:
        """The first verified match for a frame that could be anywhere."""
        similar = self._by_histogram.search(lost.features.histogram)[:_CANDIDATES_WHEN_LOST]
        matches = self._align_by_features(lost, pyramid, [candidate.keyframe for candidate in similar])
        return next(
            (match for match in matches if _is_same_place(match.alignment) and match.alignment.fixes_pose), None
        )

    def _verify(self, number: int, candidates: list[PlaceCandidate], poses: list[Pose]) -> list[KeyframeMatch]:
        untried = [other for other, _ in candidates if (other, number) not in self._connected]
        matches = self._align_by_features(self.keyframes[number], self._pyramids[number], untried)
        return self._accept(number, matches, poses)

    def _align(self, other: int, pyramid: Pyramid, T_other_frame: Pose, by_graph: bool = True) -> KeyframeMatch:
        """From a guess that is `by_graph`, or else by features, which shading gives too."""
        points = self.keyframes[other].points
        alignment = align(points, pyramid, T_other_frame, coarsest=2)
        if _is_same_place(alignment):
            alignment = without_shading(alignment, points, pyramid, T_other_frame if by_graph else None)
        return KeyframeMatch(other, alignment)

    def _align_by_features(
        self, keyframe: RgbdKeyframe, pyramid: Pyramid, others: list[int]
    ) -> Iterator[KeyframeMatch]:
        for other in others:
            guess = match_features(self.keyframes[other].features, keyframe.features)
            if guess is not None:
                yield self._align(other, pyramid, guess, by_graph=False)

    def _accept(self, number: int, matches: Iterable[KeyframeMatch], poses: list[Pose]) -> list[KeyframeMatch]:
        """Those that align well and that drift can explain. The second test guards against identical rooms."""
        accepted = []
        for match in matches:
            other, alignment = match
            travelled = self.keyframes[number].travelled - self.keyframes[other].travelled
            drift = alignment.T_keyframe_frame.separation(poses[other].inverse() @ poses[number])
            if _is_same_place(alignment) and (drift < _MAX_DRIFT + _MAX_DRIFT_RATE * travelled).all():
                accepted.append(match)
                self._connected.add((other, number))
        return accepted

    def _proximity_candidates(self, pyramid: Pyramid, poses: list[Pose]) -> list[int]:
        """Of the keyframes covisible with the latest: the oldest, the best that makes a loop, and the oldest recent."""
        numbers, covisibility = self._covisibility(pyramid, poses[-1], poses[:-1])
        is_covisible = covisibility > _MIN_COVISIBILITY
        numbers, covisibility = numbers[is_covisible], covisibility[is_covisible]
        makes_loop = numbers < len(poses) - 1 - MIN_LOOP_GAP
        ranked = numbers[makes_loop][np.argsort(-covisibility[makes_loop], kind="stable")]
        return list(dict.fromkeys(np.r_[numbers[:1], ranked[:1], numbers[~makes_loop][:1]].tolist()))

    def _covisibility(self, pyramid: Pyramid, pose: Pose, poses: list[Pose]) -> tuple[np.ndarray, np.ndarray]:
        """The keyframes that are near a frame and face its way, and the share of each one's surfels that it sees."""
        inverse_depth, camera = pyramid.inverse_depth
        rotations = np.reshape([other.rotation for other in poses], (-1, 3, 3))
        positions = np.reshape([other.position for other in poses], (-1, 3))
        facing = rotations[:, :, 2] @ pose.rotation[:, 2] > np.cos(_MAX_VIEW_ANGLE)
        near = np.flatnonzero(facing & (np.linalg.norm(positions - pose.position, axis=1) < camera.far / 2))
        samples = np.array([self._samples[number] for number in near]).reshape(-1, _SAMPLES, 3)
        points = pose.inverse().apply((samples @ rotations[near].mT + positions[near, None]).reshape(-1, 3))
        seen = camera.sees(points)
        u, v = (camera.project(points[seen]) + 0.499).astype(int).T
        seen[seen] = np.abs(1 / inverse_depth[v, u] - points[seen, 2]) < _MAX_DRIFT[0]
        return near, seen.reshape(-1, _SAMPLES).mean(1)


def _is_same_place(alignment: Alignment) -> bool:
    return alignment.passes(max_conflict=0.08, min_correlation=0.5) and alignment.overlap > 0.2
