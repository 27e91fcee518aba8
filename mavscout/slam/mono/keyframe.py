"""A keyframe: what was measured in it, its unknowns, and its edges to others."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.mono.flow import read
from mavscout.slam.mono.patches import CELL, Matches, loosened, pick_pixels, smoothed
from mavscout.slam.mono.projection import Terms, land

KNOTS = 5
"""A network's depth may be bent by a bilinear spline with this many knots a side."""
_NETWORK, _SENSOR, _HOLE = 0.1, 0.02, 1.0
"""The standard deviation of a pixel's nearness: from a network, once bent; from a sensor; where that has none."""

_OUTLINE = 0.05
"""A step in nearness that is more than a slope."""
_MOVABLE = 0.25, 0.4
"""Trust falls from 1 to 0 between these probabilities that a pixel may move."""
_ALIKE = 0.3
"""The squared distance in embedding and nearness within which two pixels are alike."""


@dataclass(eq=False)
class Edge:
    """From one keyframe's pixels to another keyframe."""

    terms: Terms
    step: float | None = None
    """How much the target's `offset` must exceed the source's for their depths to agree."""

    @property
    def is_matched(self) -> np.ndarray:
        flow, look = self.terms[:2]
        return flow[:, 2] + flow[:, 4] + look[:, 2] + look[:, 4] > 0


@dataclass(eq=False)
class Keyframe:
    """Nearness is the logarithm of inverse depth. A pixel's is drawn toward `prior + offset + spline @ bends`."""

    number: int
    time: float
    colour: np.ndarray
    depth: np.ndarray
    """The network's or the sensor's."""
    measured: bool
    """Whether it is the sensor's."""
    T_world_camera: Pose
    piece: int = 0
    """Keyframes are in the same piece if edges join them."""
    before: "Keyframe | None" = field(default=None, repr=False)
    """The one that the camera was followed from."""
    support: float = np.inf
    """Of the link from there."""
    turn: np.ndarray = field(default_factory=lambda: np.eye(3))
    """The rotation from there, as it was tracked."""
    offset: float = 0.0
    bends: np.ndarray = field(default_factory=lambda: np.zeros(KNOTS**2))
    edges: dict["Keyframe", Edge] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.grey = cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY)
        self.smooth = smoothed(self.grey)
        self.cells = rows, columns = self.grey.shape[0] // CELL, self.grey.shape[1] // CELL
        self.centres = _grid(self.grey.shape)[0]
        self.pixels, self.texture = pick_pixels(self.smooth)
        self.basis = _spline(self.pixels, self.grey.shape)
        holes = ~np.isfinite(self.depth)
        nearest = tuple(ndimage.distance_transform_edt(holes, None, False, True)) if holes.any() else ()
        dense = -np.log(np.nan_to_num(self.depth[nearest], nan=3.0, posinf=3.0))
        # An outline moves with the nearer of the two things that meet in it.
        own, front = (read(image, self.pixels) for image in (dense, cv2.dilate(dense, np.ones((5, 5), np.uint8))))
        self.prior = np.where(front - own > _OUTLINE, front, own).astype(float)
        self.nearness = self.prior.copy()
        self.spreads = np.where(
            read(holes.astype(np.float32), self.pixels), _HOLE, _SENSOR if self.measured else _NETWORK
        )
        self._coarse = cv2.resize(dense[: rows * CELL, : columns * CELL], (columns, rows), interpolation=cv2.INTER_AREA)
        self.trust = np.ones(len(self.pixels))
        """0 for what looks like a thing that moves, whether or not it does."""
        self.likeness = self.expected = self.stability = self.weights = np.ones(len(self.pixels))
        """How each keeps its looks; how rigid its like is in other keyframes; all in all; and how much it counts."""
        self.votes: dict[Keyframe, np.ndarray] = {}
        """On its regions' rigidity, from each edge's target. Those of the frames tracked from it stand under itself."""
        self.triangulated = np.zeros(len(self.pixels))
        """How well flow alone fixes each pixel's nearness: the inverse of its variance."""
        self.patches = self.own = np.zeros((0, 0), np.float32)
        """Unit embeddings: (rows, columns, dimensions) over the image, and a row for each pixel."""
        self.regions = np.zeros(len(self.pixels), int)
        """Pixels that look alike share a number."""

    def distrust(self, movable: np.ndarray) -> None:
        """A model's word on single tiles is noisy, so each pixel takes the mean of those that are like it."""
        likely = cv2.resize(movable.astype(np.float32), self.cells[::-1]).ravel()[::3]
        features = np.column_stack([self.own, self.prior])
        alike = closeness(features / _ALIKE**0.5, features[::3] / _ALIKE**0.5)
        self.trust = np.interp(alike @ likely / alike.sum(1), _MOVABLE, (1, 0))

    def trusted(self, matches: Matches) -> Matches:
        """Of its own pixels."""
        matches[:, 2:] *= self.trust[:, None]
        return matches

    def fitted(self) -> np.ndarray:
        """Each pixel's nearness by the corrected prior."""
        return self.prior + self.offset + self.basis @ self.bends

    def correction(self) -> np.ndarray:
        """(rows, columns): what the adjustment adds to the nearness of `depth` in each cell."""
        return self.offset + (_grid(self.grey.shape)[1] @ self.bends).reshape(self.cells)

    def surface(self) -> np.ndarray:
        """(rows, columns) float32: each cell's nearness by the corrected prior, which is smooth."""
        return (self._coarse + self.correction()).astype(np.float32)

    def at(self, values: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """From a value for each cell to one for each of (n, 2) pixels."""
        return read(values.reshape(self.cells).astype(np.float32), (pixels[:, :2] + 0.5) / CELL - 0.5)

    def seen_from(self, T_world_camera: Pose, camera: Camera) -> np.ndarray:
        """(n, 3): where its pixels land."""
        return land(self.pixels, self.nearness, camera, T_world_camera.inverse() @ self.T_world_camera)

    def allowing(self, matches: Matches, T_world_camera: Pose, camera: Camera) -> tuple[Matches, np.ndarray]:
        """`loosely`, by what is known of its depth. Taken as exact, a wrong depth turns a sidestep into a turn."""
        errors = (self.triangulated + (2 * self.spreads) ** -2) ** -0.5
        return self.loosely(matches, self.nearness, errors, T_world_camera, camera)

    def loosely(
        self, matches: Matches, nearness: np.ndarray, errors: np.ndarray, T_world_camera: Pose, camera: Camera
    ) -> tuple[Matches, np.ndarray]:
        """Its pixels' matches in a view, with allowance for these errors in their nearness, and where they land."""
        T_camera_own = T_world_camera.inverse() @ self.T_world_camera
        near, far = (land(self.pixels, nearness + side * errors, camera, T_camera_own) for side in (0.5, -0.5))
        return loosened(matches, near - far), (near + far) / 2

    def induced_flow(self, T_world_camera: Pose, camera: Camera) -> np.ndarray:
        """(rows, columns, 2): the flow that the camera's motion gives each cell."""
        smooth = cv2.GaussianBlur(self.surface(), (0, 0), 0.7).ravel().astype(float)
        landings = land(self.centres, smooth, camera, T_world_camera.inverse() @ self.T_world_camera)
        return np.nan_to_num(landings[:, :2] - self.centres, nan=4.0 * camera.width).reshape(*self.cells, 2)


def _spline(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(n, knots): each knot's share in each of these pixels."""
    places = pixels / shape[::-1] * (KNOTS - 1)
    across, down = np.maximum(1 - np.abs(places.T[..., None] - np.arange(KNOTS)), 0)
    return (down[:, :, None] * across[:, None]).reshape(len(pixels), -1)


@cache
def _grid(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The cells' centres, and the spline there."""
    centres = CELL * np.indices([side // CELL for side in shape])[::-1].reshape(2, -1).T.copy() + (CELL - 1) / 2
    return centres, _spline(centres, shape)


def closeness(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """exp(-distance^2) from each row of one to each row of the other. It is never quite 0."""
    a, b = these.astype(np.float32), those.astype(np.float32)
    return np.exp(np.maximum(2 * a @ b.T - (a * a).sum(1)[:, None] - (b * b).sum(1), -40))


def in_view(landings: np.ndarray, camera: Camera) -> np.ndarray:
    u, v = landings[:, 0], landings[:, 1]
    return (u >= 0) & (u <= camera.width - 1) & (v >= 0) & (v <= camera.height - 1)
