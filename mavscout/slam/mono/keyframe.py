"""A keyframe of a video: what was measured in it, its unknowns, and its edges to others."""

from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.mono.flow import interpolate
from mavscout.slam.mono.patches import CELL, Matches, inflate_covariance, pick_pixels, smoothed
from mavscout.slam.mono.projection import EdgeTerms, reproject

KNOTS = 5
"""A network's depth is corrected by a bilinear spline with this many knots a side."""

# Standard deviations of a pixel's log inverse depth about its prior.
_NETWORK_SIGMA = 0.1
_SENSOR_SIGMA = 0.02
_HOLE_SIGMA = 1.0

_DEPTH_EDGE = 0.05
"""A step in log inverse depth that is an occluding edge, and not a slope."""
_MOVABLE = 0.25, 0.4
"""The static prior falls from 1 to 0 between these probabilities that a pixel shows something movable."""
_SMOOTHING = 0.3
"""The squared distance, in embedding and log inverse depth, over which those probabilities are averaged."""


@dataclass(eq=False)
class FlowEdge:
    """A directed edge of the frame graph: the matches of a source keyframe's pixels in a target keyframe."""

    terms: EdgeTerms
    offset_difference: float | None = None
    """How much the target's `depth_offset` must exceed the source's for their depths to agree, if that is known."""

    @property
    def is_matched(self) -> np.ndarray:
        """(n,): whether either term says anything of each pixel."""
        flow, embedding = self.terms.flow, self.terms.embedding
        return flow[:, 2] + flow[:, 4] + embedding[:, 2] + embedding[:, 4] > 0


@dataclass(eq=False)
class MonoKeyframe:
    """A node of the frame graph. Its image is divided into n cells, and one pixel in each has a depth to be adjusted.

    A pixel's `log_inv_depth` is drawn toward `depth_prior + depth_offset + spline_basis @ spline`.
    """

    number: int
    time: float
    colour: np.ndarray
    """(height, width, 3) RGB."""
    depth: np.ndarray
    """(height, width): the network's or the sensor's (m)."""
    has_sensor_depth: bool
    T_world_camera: Pose
    component: int = 0
    """Names the connected component of the graph that it is in."""
    previous: MonoKeyframe | None = field(default=None, repr=False)
    """The keyframe that the camera was tracked from."""
    support: float = np.inf
    """Of the link from `previous`: see `links.Support`."""
    tracked_rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    """(3, 3): the rotation from `previous`, before adjustment."""
    depth_offset: float = 0.0
    """In log inverse depth, so it corrects the scale of `depth`."""
    spline: np.ndarray = field(default_factory=lambda: np.zeros(KNOTS**2))
    """The correction at each knot, in log inverse depth."""
    edges: dict[MonoKeyframe, FlowEdge] = field(default_factory=dict, repr=False)
    """By their targets."""

    def __post_init__(self) -> None:
        self.grey = cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY)
        self.smooth = smoothed(self.grey)
        self.grid_shape = self.grey.shape[0] // CELL, self.grey.shape[1] // CELL
        """The rows and columns of cells."""
        self.centres = _cell_centres(self.grey.shape)
        self.pixels, self.texture = pick_pixels(self.smooth)
        self.spline_basis = _spline_basis(self.pixels, self.grey.shape)
        self._set_depth_prior()
        self.log_inv_depth = self.depth_prior.copy()

        count = len(self.pixels)
        self.depth_information = np.zeros(count)
        """(n,): the inverse variance of `log_inv_depth` by flow alone."""
        self.static_prior = np.ones(count)
        """(n,): 0 for what a model takes for a movable thing, whether or not it moves, and 1 for the rest."""
        self.consistency = np.ones(count)
        """(n,): how well its embedding agrees with those where it projects."""
        self.rigidity_prior = np.ones(count)
        """(n,): the rigidity of similar regions in other keyframes."""
        self.stability = np.ones(count)
        """(n,): static prior, consistency and rigidity together. It is 1 for a pixel that is surely static."""
        self.weights = np.ones(count)
        """(n,): how much it counts, by its stability."""
        self.votes: dict[MonoKeyframe, np.ndarray] = {}
        """On its regions' rigidity, by the edges' targets. Those of the frames tracked from it are under itself."""
        self.embedding_map = np.zeros((0, 0), np.float32)
        """(rows, columns, dimensions): a unit embedding for each of the network's patches."""
        self.embeddings = np.zeros((0, 0), np.float32)
        """(n, dimensions): one for each pixel."""
        self.regions = np.zeros(count, int)
        """(n,): pixels that are alike in embedding, depth and position share a number."""

    def _set_depth_prior(self) -> None:
        holes = ~np.isfinite(self.depth)
        nearest = tuple(ndimage.distance_transform_edt(holes, None, False, True)) if holes.any() else ()
        dense = -np.log(np.nan_to_num(self.depth[nearest], nan=3.0, posinf=3.0))
        # An occluding edge moves with the foreground, so a pixel beside one takes the foreground's depth.
        own = interpolate(dense, self.pixels)
        foreground = interpolate(cv2.dilate(dense, np.ones((5, 5), np.uint8)), self.pixels)
        self.depth_prior = np.where(foreground - own > _DEPTH_EDGE, foreground, own).astype(float)
        """(n,): the log inverse of `depth` at each pixel."""
        in_hole = interpolate(holes.astype(np.float32), self.pixels)
        self.prior_sigmas = np.where(in_hole, _HOLE_SIGMA, _SENSOR_SIGMA if self.has_sensor_depth else _NETWORK_SIGMA)
        rows, columns = self.grid_shape
        whole_cells = dense[: rows * CELL, : columns * CELL]
        self._cell_prior = cv2.resize(whole_cells, (columns, rows), interpolation=cv2.INTER_AREA)

    def set_static_prior(self, movable: np.ndarray) -> None:
        """From a `MoverModel`'s probabilities. Single tiles are noisy, so each pixel takes the mean of similar ones."""
        probabilities = cv2.resize(movable.astype(np.float32), self.grid_shape[::-1]).ravel()[::3]
        features = np.column_stack([self.embeddings, self.depth_prior])
        affinity = gaussian_affinity(features / _SMOOTHING**0.5, features[::3] / _SMOOTHING**0.5)
        self.static_prior = np.interp(affinity @ probabilities / affinity.sum(1), _MOVABLE, (1, 0))

    def corrected_prior(self) -> np.ndarray:
        """(n,): each pixel's log inverse depth by the prior, with its offset and spline."""
        return self.depth_prior + self.depth_offset + self.spline_basis @ self.spline

    def cell_correction(self) -> np.ndarray:
        """(rows, columns): what the offset and the spline add to log inverse depth at each cell's centre."""
        return self.depth_offset + (_cell_spline_basis(self.grey.shape) @ self.spline).reshape(self.grid_shape)

    def cell_log_inv_depth(self) -> np.ndarray:
        """(rows, columns) float32: the corrected prior's mean over each cell. It is smoother than `log_inv_depth`."""
        return (self._cell_prior + self.cell_correction()).astype(np.float32)

    def interpolate_cells(self, values: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """From a value for each cell to one for each of (m, 2) columns and rows."""
        return interpolate(values.reshape(self.grid_shape).astype(np.float32), (pixels[:, :2] + 0.5) / CELL - 0.5)

    def project_into(self, T_world_camera: Pose, camera: Camera) -> np.ndarray:
        """(n, 3): its pixels, as `reproject` gives them for a camera at this pose."""
        return reproject(self.pixels, self.log_inv_depth, camera, T_world_camera.inverse() @ self.T_world_camera)

    def marginalise_depth(self, matches: Matches, T_world_camera: Pose, camera: Camera) -> tuple[Matches, np.ndarray]:
        """`with_depth_noise`, at its adjusted depth. With a wrong depth taken as exact, a sidestep seems a turn."""
        sigmas = (self.depth_information + (2 * self.prior_sigmas) ** -2) ** -0.5
        return self.with_depth_noise(matches, self.log_inv_depth, sigmas, T_world_camera, camera)

    def with_depth_noise(
        self, matches: Matches, log_inv_depth: np.ndarray, sigmas: np.ndarray, T_world_camera: Pose, camera: Camera
    ) -> tuple[Matches, np.ndarray]:
        """Its matches in an image, widened along the epipolar line by (n,) `sigmas`; and its (n, 3) projections."""
        T_camera_keyframe = T_world_camera.inverse() @ self.T_world_camera
        near = reproject(self.pixels, log_inv_depth + 0.5 * sigmas, camera, T_camera_keyframe)
        far = reproject(self.pixels, log_inv_depth - 0.5 * sigmas, camera, T_camera_keyframe)
        return inflate_covariance(matches, near - far), (near + far) / 2

    def induced_flow(self, T_world_camera: Pose, camera: Camera) -> np.ndarray:
        """(rows, columns, 2): the flow that the camera's motion to this pose gives each cell (pixels)."""
        log_inv_depth = cv2.GaussianBlur(self.cell_log_inv_depth(), (0, 0), 0.7).ravel().astype(float)
        projections = reproject(self.centres, log_inv_depth, camera, T_world_camera.inverse() @ self.T_world_camera)
        return np.nan_to_num(projections[:, :2] - self.centres, nan=4.0 * camera.width).reshape(*self.grid_shape, 2)


def gaussian_affinity(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(n, m): exp(-distance^2) between the rows of (n, d) and (m, d) arrays. It is never quite 0."""
    a, b = these.astype(np.float32), those.astype(np.float32)
    return np.exp(np.maximum(2 * a @ b.T - (a * a).sum(1)[:, None] - (b * b).sum(1), -40))


def _spline_basis(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(n, knots): each knot's weight at each of these pixels."""
    positions = pixels / shape[::-1] * (KNOTS - 1)
    across, down = np.maximum(1 - np.abs(positions.T[..., None] - np.arange(KNOTS)), 0)
    return (down[:, :, None] * across[:, None]).reshape(len(pixels), -1)


@cache
def _cell_centres(shape: tuple[int, ...]) -> np.ndarray:
    """(n, 2) columns and rows."""
    return CELL * np.indices([side // CELL for side in shape])[::-1].reshape(2, -1).T.copy() + (CELL - 1) / 2


@cache
def _cell_spline_basis(shape: tuple[int, ...]) -> np.ndarray:
    return _spline_basis(_cell_centres(shape), shape)
