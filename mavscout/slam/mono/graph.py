"""The keyframes and their edges, kept adjusted: the latest with each new one, and all of them now and then."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.perception.encoder import unit
from mavscout.slam.mono.adjustment import adjust
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import Flow
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.links import SURE, Link, join, measure, overlap, recognise
from mavscout.slam.mono.patches import misfit
from mavscout.slam.mono.rigidity import MEMORY, expected_of
from mavscout.slam.mono.stability import kernel_of, rate, reweigh
from mavscout.slam.mono.stopwatch import Stopwatch
from mavscout.slam.place_recognition import Places

_FOLLOWED, _NEAR, _AFTER_BREAK, _LOOP = (3.0, 0.01), (3.0, 0.04), (SURE, 0.05), (SURE, 0.12)
"""The least support and share of a link: to the keyframe that the camera was followed from, to those before that, to
the one before a break, and to one that only looks alike."""
_OVERLAP = 0.3
_ALIKE = 0.5
"""The least similarity of two keyframes' mean embeddings at which a link is tried."""
_GROWTH = 1.4
"""All keyframes and the lens are adjusted whenever their number has grown by this factor."""


class Graph:
    def __init__(self, camera: Camera, known: bool, flow: Flow, config: MonoConfig, watch: Stopwatch) -> None:
        """Unless the camera is `known`, it is a guess to start from."""
        self.camera, self._guess = camera, None if known else camera
        self.focal_spread = 0.0
        """The standard deviation of the focal length, as a share."""
        self.keyframes: list[Keyframe] = []
        self.loops, self.parted = 0, False
        self._flow, self._config, self._watch = flow, config, watch
        self._places, self._settled = Places(), 0

    def add(self, new: Keyframe, embedding: np.ndarray, followed: bool) -> None:
        """It comes with its tracked pose. Unless it was `followed` or can be linked, it starts a new piece."""
        config, earlier = self._config, self.keyframes[::-1]
        self.keyframes.append(new)
        new.piece = new.number
        self._expect(new, earlier[:MEMORY])
        if earlier and self._follow(earlier[0], new, followed):
            self._refine([new], rounds=1)
            with self._watch("flow"):
                for old in earlier[1 : config.neighbours]:
                    if old.piece == new.piece and overlap(old, new, self.camera) > _OVERLAP:
                        link = measure(old, new, new.T_world_camera, self.camera, self._flow, config)
                        if _reaches(link, _NEAR):
                            join(old, new, link, config)
            if len(self.keyframes) >= max(_GROWTH * self._settled, 3):
                self.settle(rounds=2 if len(self.keyframes) < 2 * config.window else 1)
            else:
                self._refine(self.keyframes[-config.window :], rounds=1)
        self._close_loop(new, unit(embedding))

    def settle(self, rounds: int) -> None:
        self._settled = len(self.keyframes)
        self._refine(self.keyframes, rounds, lens=True)

    def keep_largest_piece(self) -> None:
        largest = np.bincount([keyframe.piece for keyframe in self.keyframes]).argmax()
        self.parted = any(keyframe.piece != largest for keyframe in self.keyframes)
        self.keyframes = [keyframe for keyframe in self.keyframes if keyframe.piece == largest]

    def look_back(self) -> None:
        """Judge each keyframe by those after it too: what stood still in it may have moved off since."""
        for index, keyframe in enumerate(self.keyframes):
            around = self.keyframes[max(index - MEMORY, 0) : index + MEMORY + 1]
            self._expect(keyframe, [other for other in around if other is not keyframe])

    def _expect(self, keyframe: Keyframe, others: Sequence[Keyframe]) -> None:
        with self._watch("stability"):
            keyframe.expected = expected_of(keyframe, others)
            rate(keyframe, self._config)

    def _follow(self, old: Keyframe, new: Keyframe, followed: bool) -> bool:
        with self._watch("flow"):
            link = measure(old, new, new.T_world_camera, self.camera, self._flow, self._config)
            if not _reaches(link, _LOOP) and (pose := recognise(old, new, self.camera)):
                other = measure(old, new, pose, self.camera, self._flow, self._config)
                link = max(link, other, key=lambda link: link.support)
        linked = _reaches(link, _FOLLOWED if followed else _AFTER_BREAK)
        if not (linked or followed):
            return False
        new.piece, new.before, new.support, step = old.piece, old, link.support, None
        if linked:
            new.T_world_camera = link.T_world_camera
            join(old, new, link, self._config)
            reweigh([old], self.camera, self._config)
            step = old.edges[new].step
        new.turn = old.T_world_camera.rotation.T @ new.T_world_camera.rotation
        if not new.measured:
            new.offset = old.offset + (step or 0.0)
            new.nearness = new.prior + new.offset
        return True

    def _close_loop(self, new: Keyframe, embedding: np.ndarray) -> None:
        """Link it to the old keyframe that looks most like it, if flow bears that out."""
        alike = [(self.keyframes[number], likeness) for number, likeness in self._places.alike(embedding)]
        self._places.add(new.number, embedding)
        recent = new.number - self._config.window - self._config.neighbours
        olds = [old for old, likeness in alike if likeness > _ALIKE and (old.number < recent or old.piece != new.piece)]
        with self._watch("flow"):
            if not olds or not (pose := recognise(old := olds[0], new, self.camera)):
                return
            link = measure(old, new, pose, self.camera, self._flow, self._config)
            if _reaches(link, _NEAR):
                link = measure(old, new, link.T_world_camera, self.camera, self._flow, self._config)
        if not _reaches(link, _LOOP):
            return
        self.loops += 1
        T_old_new, piece, joins = link.T_world_camera @ new.T_world_camera.inverse(), new.piece, old.piece != new.piece
        for keyframe in [keyframe for keyframe in self.keyframes if joins and keyframe.piece == piece]:
            keyframe.piece, keyframe.T_world_camera = old.piece, T_old_new @ keyframe.T_world_camera
        join(old, new, link, self._config)
        if joins or np.nanmedian(misfit(link.forth, old.seen_from(new.T_world_camera, self.camera))) > 10:
            # The kernel would take the drift for an outlier, so the new edges first pull by least squares.
            old.edges[new].terms.alphas[:] = new.edges[old].terms.alphas[:] = 2
            with self._watch("adjustment"):
                for _ in range(2):
                    adjust(self.keyframes, self.camera, None, kernel_of(self._config))
            self.settle(rounds=1)

    def _refine(self, free: Sequence[Keyframe], rounds: int, lens: bool = False) -> None:
        for _ in range(rounds):
            with self._watch("adjustment"):
                for _ in range(2):
                    guess = self._guess if lens else None
                    self.camera, spread = adjust(free, self.camera, guess, kernel_of(self._config))
            self.focal_spread = spread if guess else self.focal_spread
            with self._watch("stability"):
                reweigh(free, self.camera, self._config)


def _reaches(link: Link, least: tuple[float, float]) -> bool:
    return link.support >= least[0] and link.share >= least[1]
