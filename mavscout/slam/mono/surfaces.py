"""From adjusted keyframes to frames for the mapper: metric, upright, and without what moved."""

from collections.abc import Sequence

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.geometry import Similarity, back_project
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import upsample_cells
from mavscout.slam.mono.keyframe import MonoKeyframe, gaussian_affinity
from mavscout.slam.mono.patches import confidence
from mavscout.slam.mono.projection import in_view, reproject
from mavscout.slam.upright import pose_from_surfaces, pose_from_up

_TRIANGULATED = 0.05
"""A pixel is triangulated if flow fixes its depth to within this share."""
_RAY_ERROR = np.radians(0.25)
"""A lens that is off by 1%, in its focal length or by distortion, misplaces a ray 25 degrees from its axis by this."""
_FOCAL_EXPONENT = 0.8
"""ZoeDepth's depth goes with the focal length to the minus this. It would be 1 if it were blind to the lens."""
_SPREAD = np.array([34, 34, 0.21])
"""How far a triangulated pixel's correction spreads: across and down (pixels), and in log inverse depth."""
_FLYING_PIXELS = 0.08
"""A network blurs a step in depth into a slope. Pixels whose neighbours differ by this in log depth are dropped."""
_SEEN_THROUGH = 0.2
"""Another keyframe sees through a point if its own surface there has this much less log inverse depth."""
_MIN_RIGIDITY_PRIOR = 0.62
"""A pixel with less is taken for a mover at rest."""
_UP_TOLERANCE = 0.15
"""Keyframes agree on the way up within this angle (rad)."""


def to_world(keyframes: Sequence[MonoKeyframe], camera: Camera, config: MonoConfig) -> Similarity:
    """From the estimator's frame to one in metres, with Z up, and the first camera at the origin facing along x."""
    first = keyframes[0]
    scale = 1.0
    if config.depth_focal and not first.has_sensor_depth:
        scale = (camera.fx / max(camera.width, camera.height) / config.depth_focal) ** _FOCAL_EXPONENT
    ups = np.array([_up(keyframe, camera) for keyframe in keyframes[:: len(keyframes) // 50 + 1]])
    agreeing = ups @ ups.T > np.cos(_UP_TOLERANCE)
    up = ups[agreeing[agreeing.sum(1).argmax()]].sum(0)
    start = Pose(first.T_world_camera.rotation, scale * first.T_world_camera.position)
    return Similarity(pose_from_up(up @ start.rotation) @ start.inverse(), scale)


def dense_depth(keyframe: MonoKeyframe) -> np.ndarray:
    """(height, width): the network's depth with its offset and spline, and then drawn to the triangulated pixels.

    Each cell follows those that are close to it in the image and in depth. A sensor's depth is left as it is.
    """
    if keyframe.has_sensor_depth:
        return keyframe.depth.copy()
    prior = keyframe.corrected_prior()
    used = (keyframe.depth_information > _TRIANGULATED**-2) & (keyframe.stability > 0.5)
    cells = np.column_stack([keyframe.centres, keyframe.cell_log_inv_depth().ravel()]) / _SPREAD
    weights = gaussian_affinity(cells, np.column_stack([keyframe.pixels, prior])[used] / _SPREAD)
    residuals = weights @ np.clip(keyframe.log_inv_depth - prior, -0.3, 0.3)[used] / (weights.sum(1) + 1)
    correction = keyframe.cell_correction() + residuals.reshape(keyframe.grid_shape)
    return keyframe.depth * np.exp(-upsample_cells(correction, keyframe.depth.shape))


def frame_of(keyframe: MonoKeyframe, camera: Camera, world: Similarity, left_out: np.ndarray) -> Frame:
    """The keyframe as the mapper takes it. `left_out` is a (height, width) mask of the pixels that get no depth."""
    depth = dense_depth(keyframe) * np.float32(world.scale)
    if not keyframe.has_sensor_depth:
        steps = cv2.morphologyEx(np.log(depth), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        left_out = left_out | (steps > _FLYING_PIXELS)
    depth[depth > camera.far] = np.inf
    depth[left_out] = np.nan
    return Frame(keyframe.time, keyframe.colour, depth, camera, world.move(keyframe.T_world_camera))


def dynamic_mask(keyframe: MonoKeyframe, camera: Camera, config: MonoConfig) -> np.ndarray:
    """(height, width): the pixels that may show something that moves, with a margin."""
    unstable = (keyframe.stability < config.least_stability) | _is_seen_through(keyframe, camera)
    if config.rigidity:
        unstable |= keyframe.rigidity_prior < _MIN_RIGIDITY_PRIOR
    cells = cv2.medianBlur(unstable.reshape(keyframe.grid_shape).astype(np.uint8), 3)
    return upsample_cells(cv2.dilate(cells, np.ones((3, 3))), keyframe.depth.shape) > 0.4


def triangulated_share(keyframes: Sequence[MonoKeyframe], camera: Camera) -> float:
    """Of the pixels with texture, the share whose depth parallax has measured.

    An error of the lens is common to all matches and does not average away, so the parallax must also exceed that.
    """
    triangulated = total = 0.0
    for keyframe in keyframes:
        points = back_project(camera, keyframe.pixels, np.exp(-keyframe.corrected_prior()))
        cosines = np.ones(len(points))  # of each pixel's widest parallax
        for other, edge in keyframe.edges.items():
            baseline = (keyframe.T_world_camera.inverse() @ other.T_world_camera).position
            cosine = (unit(points) * unit(points - baseline)).sum(1)
            cosines = np.minimum(cosines, np.where(confidence(edge.terms.flow) > 0, cosine, 1))
        is_precise = keyframe.depth_information > _TRIANGULATED**-2
        has_parallax = cosines < np.cos(_RAY_ERROR / _TRIANGULATED)
        texture = keyframe.texture * keyframe.weights
        triangulated += texture @ (is_precise & has_parallax)
        total += texture.sum()
    return float(triangulated / (total + 1e-9))


def _up(keyframe: MonoKeyframe, camera: Camera) -> np.ndarray:
    """(3,): by its own surfaces, in the estimator's frame."""
    return keyframe.T_world_camera.rotation @ pose_from_surfaces(dense_depth(keyframe), camera).rotation[2]


def _is_seen_through(keyframe: MonoKeyframe, camera: Camera) -> np.ndarray:
    """(n,): the cells that lie in free space by at least half of the linked keyframes that can see there."""
    log_inv_depth = keyframe.cell_log_inv_depth().ravel().astype(float)
    through = seen = 0
    for other in keyframe.edges:
        T_other_keyframe = other.T_world_camera.inverse() @ keyframe.T_world_camera
        projections = reproject(keyframe.centres, log_inv_depth, camera, T_other_keyframe)
        foreground = cv2.dilate(other.cell_log_inv_depth(), np.ones((3, 3)))
        gaps = projections[:, 2] - other.interpolate_cells(foreground, projections)
        inside = in_view(projections, camera)
        through += inside & (gaps > _SEEN_THROUGH)
        seen += inside & (gaps > -_SEEN_THROUGH)
    return 2 * through >= np.maximum(seen, 1)
