"""The frame graph: keyframes and their flow edges, with local and global bundle adjustment, and loop closure."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.mono.adjustment import bundle_adjust
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import Flow
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.links import (
    RELIABLE_SUPPORT,
    Link,
    Support,
    add_edges,
    measure_link,
    overlap,
    pose_from_embeddings,
)
from mavscout.slam.mono.patches import mahalanobis
from mavscout.slam.mono.rigidity import RIGIDITY_WINDOW, rigidity_prior
from mavscout.slam.mono.stability import reweight_edges, robust_kernel, update_stability
from mavscout.slam.mono.stopwatch import Stopwatch
from mavscout.slam.place_recognition import PlaceIndex

# The least support for a link to each kind of earlier keyframe.
_TRACKED = Support(3.0, 0.01)  # the one that the camera was tracked from
_NEIGHBOUR = Support(3.0, 0.04)  # those just before that
_AFTER_LOSS = Support(RELIABLE_SUPPORT, 0.05)  # the last one before tracking was lost
_LOOP = Support(RELIABLE_SUPPORT, 0.12)  # one that only looks similar

_MIN_OVERLAP = 0.3
_MIN_LOOP_SIMILARITY = 0.5
"""Of two keyframes' mean embeddings."""
_LARGE_DRIFT = 10
"""The median error of a loop's matches (standard deviations) above which all keyframes are adjusted at once."""
_GROWTH = 1.4
"""All keyframes and the intrinsics are adjusted whenever their number has grown by this factor."""


class FrameGraph:
    """Keyframes in time order, kept adjusted: the latest with each new one, and all of them now and then."""

    def __init__(self, camera: Camera, calibrated: bool, flow: Flow, config: MonoConfig, watch: Stopwatch) -> None:
        """Unless it is `calibrated`, `camera` is only the initial value and the prior of the intrinsics."""
        self.camera = camera
        self.focal_sigma = 0.0
        """The relative standard deviation of the focal length."""
        self.keyframes: list[MonoKeyframe] = []
        self.loops = 0
        self.was_split = False
        """Whether `keep_largest_component` dropped any keyframes."""
        self._camera_prior = None if calibrated else camera
        self._flow = flow
        self._config = config
        self._watch = watch
        self._places = PlaceIndex()
        self._adjusted_count = 0
        """How many keyframes there were at the last global adjustment."""

    def add(self, new: MonoKeyframe, embedding: np.ndarray, tracked: bool) -> None:
        """It starts a new component, unless it was `tracked` from the last keyframe or can be linked to that."""
        window = self._config.window
        earlier = self.keyframes[::-1]
        self.keyframes.append(new)
        new.component = new.number
        self._set_rigidity_prior(new, earlier[:RIGIDITY_WINDOW])
        if earlier and self._link_to_previous(earlier[0], new, tracked):
            self._adjust([new], rounds=1)
            self._link_to_neighbours(earlier[1 : self._config.neighbours], new)
            if len(self.keyframes) >= max(_GROWTH * self._adjusted_count, 3):
                self.adjust_globally(rounds=2 if len(self.keyframes) < 2 * window else 1)
            else:
                self._adjust(self.keyframes[-window:], rounds=1)
        loop = self._detect_loop(new, unit(embedding))
        if loop is not None:
            old, link = loop
            self._close_loop(old, new, link)

    def adjust_globally(self, rounds: int) -> None:
        self._adjusted_count = len(self.keyframes)
        self._adjust(self.keyframes, rounds, self._camera_prior)

    def keep_largest_component(self) -> None:
        largest = np.bincount([keyframe.component for keyframe in self.keyframes]).argmax()
        self.was_split = any(keyframe.component != largest for keyframe in self.keyframes)
        self.keyframes = [keyframe for keyframe in self.keyframes if keyframe.component == largest]

    def update_rigidity_priors(self) -> None:
        """From the keyframes after each one too: what stood still in it may have moved off since."""
        for index, keyframe in enumerate(self.keyframes):
            around = self.keyframes[max(index - RIGIDITY_WINDOW, 0) : index + RIGIDITY_WINDOW + 1]
            self._set_rigidity_prior(keyframe, [other for other in around if other is not keyframe])

    def _set_rigidity_prior(self, keyframe: MonoKeyframe, others: Sequence[MonoKeyframe]) -> None:
        with self._watch("stability"):
            keyframe.rigidity_prior = rigidity_prior(keyframe, others)
            update_stability(keyframe, self._config)

    def _measure(self, old: MonoKeyframe, new: MonoKeyframe, guess: Pose) -> Link:
        return measure_link(old, new, guess, self.camera, self._flow, self._config)

    def _link_to_previous(self, old: MonoKeyframe, new: MonoKeyframe, tracked: bool) -> bool:
        """Returns whether the new keyframe has joined the old one's component."""
        with self._watch("flow"):
            link = self._measure(old, new, new.T_world_camera)
            if not link.support.reaches(_LOOP) and (guess := pose_from_embeddings(old, new, self.camera)):
                link = max(link, self._measure(old, new, guess), key=lambda link: link.support.total)
        is_linked = link.support.reaches(_TRACKED if tracked else _AFTER_LOSS)
        if not (is_linked or tracked):
            return False
        new.component = old.component
        new.previous = old
        new.support = link.support.total
        offset_difference = None
        if is_linked:
            new.T_world_camera = link.T_world_camera
            add_edges(old, new, link, self._config)
            reweight_edges([old], self.camera, self._config)
            offset_difference = old.edges[new].offset_difference
        new.tracked_rotation = old.T_world_camera.rotation.T @ new.T_world_camera.rotation
        if not new.has_sensor_depth:
            new.depth_offset = old.depth_offset + (offset_difference or 0.0)
            new.log_inv_depth = new.depth_prior + new.depth_offset
        return True

    def _link_to_neighbours(self, neighbours: list[MonoKeyframe], new: MonoKeyframe) -> None:
        with self._watch("flow"):
            for old in neighbours:
                if old.component == new.component and overlap(old, new, self.camera) > _MIN_OVERLAP:
                    link = self._measure(old, new, new.T_world_camera)
                    if link.support.reaches(_NEIGHBOUR):
                        add_edges(old, new, link, self._config)

    def _detect_loop(self, new: MonoKeyframe, embedding: np.ndarray) -> tuple[MonoKeyframe, Link] | None:
        """The most similar keyframe that is old or in another component, if flow confirms it."""
        candidates = self._places.search(embedding)
        self._places.add(new.number, embedding)
        first_recent = new.number - self._config.window - self._config.neighbours
        similar = (self.keyframes[number] for number, similarity in candidates if similarity > _MIN_LOOP_SIMILARITY)
        old = next((each for each in similar if each.number < first_recent or each.component != new.component), None)
        with self._watch("flow"):
            if old is None:
                return None
            guess = pose_from_embeddings(old, new, self.camera)
            if guess is None:
                return None
            link = self._measure(old, new, guess)
            if link.support.reaches(_NEIGHBOUR):
                link = self._measure(old, new, link.T_world_camera)
        return (old, link) if link.support.reaches(_LOOP) else None

    def _close_loop(self, old: MonoKeyframe, new: MonoKeyframe, link: Link) -> None:
        self.loops += 1
        merges = old.component != new.component
        if merges:
            T_old_new = link.T_world_camera @ new.T_world_camera.inverse()  # between the two components' worlds
            for keyframe in [keyframe for keyframe in self.keyframes if keyframe.component == new.component]:
                keyframe.component = old.component
                keyframe.T_world_camera = T_old_new @ keyframe.T_world_camera
        add_edges(old, new, link, self._config)
        errors = mahalanobis(link.forward, old.project_into(new.T_world_camera, self.camera))
        if merges or np.nanmedian(errors) > _LARGE_DRIFT:
            # A robust kernel would take the drift for outliers, so the new edges first pull by least squares.
            old.edges[new].terms.alphas[:] = new.edges[old].terms.alphas[:] = 2
            with self._watch("adjustment"):
                for _ in range(2):
                    bundle_adjust(self.keyframes, self.camera, None, robust_kernel(self._config))
            self.adjust_globally(rounds=1)

    def _adjust(self, free: Sequence[MonoKeyframe], rounds: int, camera_prior: Camera | None = None) -> None:
        """Each round is two Gauss-Newton steps, and then new stabilities."""
        for _ in range(rounds):
            with self._watch("adjustment"):
                for _ in range(2):
                    self.camera, focal_sigma = bundle_adjust(
                        free, self.camera, camera_prior, robust_kernel(self._config)
                    )
            if camera_prior is not None:
                self.focal_sigma = focal_sigma
            with self._watch("stability"):
                reweight_edges(free, self.camera, self._config)
