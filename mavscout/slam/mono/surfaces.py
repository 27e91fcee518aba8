"""From adjusted keyframes to frames for the mapper: metric, upright, and without what moved."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.slam.geometry import Similarity
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import enlarged
from mavscout.slam.mono.keyframe import Keyframe, in_view
from mavscout.slam.mono.projection import land
from mavscout.slam.upright import levelled, upright

TRIANGULATED = 0.05
"""Flow has measured a pixel's depth if it fixes it to within this share."""
_LENS_POWER = 0.8
"""ZoeDepth's answer goes with the focal length to the minus this: it notices a little of a wider lens."""
_REACH = np.array([24, 24, 0.15])
"""Of a measured pixel's correction: across and down (pixels), and in nearness."""
_STEEP = 0.08
"""A network blurs a step in depth into a slope. Pixels whose neighbours' nearness differs by this hang in the air."""
_THROUGH = 0.2
"""Another keyframe sees through a place if its own surface there is this much less near."""
_AGREE = 0.15
"""Keyframes agree on the way up within this angle (rad)."""


def to_world(keyframes: Sequence[Keyframe], camera: Camera, config: MonoConfig) -> Similarity:
    """To metres, with Z up, and the first camera at the origin facing along x."""
    first, scale = keyframes[0], 1.0
    if config.depth_focal and not first.measured:
        scale = (camera.fx / max(camera.width, camera.height) / config.depth_focal) ** _LENS_POWER
    views = keyframes[:: len(keyframes) // 50 + 1]
    ups = np.array([k.T_world_camera.rotation @ upright(dense_depth(k), camera).rotation[2] for k in views])
    agreeing = ups @ ups.T > np.cos(_AGREE)
    up = ups[agreeing[agreeing.sum(1).argmax()]].sum(0)
    start = Pose(first.T_world_camera.rotation, scale * first.T_world_camera.position)
    return Similarity(levelled(up @ start.rotation) @ start.inverse(), scale)


def dense_depth(keyframe: Keyframe) -> np.ndarray:
    """The network's depth, as the adjustment has scaled and bent it, and then drawn to the pixels that flow measured.

    Each cell follows those that are close to it in the image and in depth. A sensor's depth is left as it is.
    """
    if keyframe.measured:
        return keyframe.depth.copy()
    fitted = keyframe.prior + keyframe.offset + keyframe.spline(keyframe.pixels) @ keyframe.bends
    used = (keyframe.triangulated > TRIANGULATED**-2) & (keyframe.stability > 0.5)
    cells = np.column_stack([keyframe.centres, keyframe.surface().ravel()]) / _REACH
    weights = np.exp(-cdist(cells, np.column_stack([keyframe.pixels, fitted])[used] / _REACH, "sqeuclidean") / 2)
    rest = weights @ np.clip(keyframe.nearness - fitted, -0.3, 0.3)[used] / (weights.sum(1) + 1)
    return keyframe.depth * np.exp(
        -enlarged(keyframe.correction() + rest.reshape(keyframe.cells), keyframe.depth.shape)
    )


def frame_of(keyframe: Keyframe, camera: Camera, world: Similarity, config: MonoConfig) -> Frame:
    depth = dense_depth(keyframe) * np.float32(world.scale)
    unstable = (keyframe.stability < config.least_stability) | _is_passing(keyframe, camera)
    dropped = enlarged(cv2.dilate(_denoised(unstable.reshape(keyframe.cells)), np.ones((3, 3))), depth.shape) > 0.4
    if not keyframe.measured:
        dropped |= cv2.morphologyEx(np.log(depth), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _STEEP
    depth[depth > camera.far] = np.inf
    depth[dropped] = np.nan
    return Frame(keyframe.time, keyframe.colour, depth, camera, world.move(keyframe.T_world_camera))


def _denoised(mask: np.ndarray) -> np.ndarray:
    return cv2.medianBlur(mask.astype(np.uint8), 3)


def _is_passing(keyframe: Keyframe, camera: Camera) -> np.ndarray:
    """The cells whose place is seen to be empty by half the linked keyframes that have it in view."""
    nearness, through, seen = keyframe.surface().ravel().astype(float), 0, 0
    for other in keyframe.edges:
        landings = land(keyframe.centres, nearness, camera, other.T_world_camera.inverse() @ keyframe.T_world_camera)
        gaps = landings[:, 2] - other.at(cv2.dilate(other.surface(), np.ones((3, 3))), landings)
        through += in_view(landings, camera) & (gaps > _THROUGH)
        seen += in_view(landings, camera) & (gaps > -_THROUGH)
    return 2 * through >= np.maximum(seen, 1)


def triangulated_share(keyframes: Sequence[Keyframe]) -> float:
    """Of the pixels with texture, the share whose depth parallax has measured."""
    measured = sum(k.texture @ (k.triangulated > TRIANGULATED**-2) for k in keyframes)
    return float(measured / (sum(k.texture.sum() for k in keyframes) + 1e-9))
