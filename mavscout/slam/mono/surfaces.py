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
from mavscout.slam.mono.flow import enlarged
from mavscout.slam.mono.keyframe import Keyframe, closeness, in_view
from mavscout.slam.mono.patches import certainty
from mavscout.slam.mono.projection import land
from mavscout.slam.upright import levelled, upright

TRIANGULATED = 0.05
"""Flow has measured a pixel's depth if it fixes it to within this share."""
_DIRECTION = np.radians(0.25)
"""A lens that is off by 1%, in its focal length or by distortion, misplaces a ray 25 degrees from its axis by this."""
_LENS_POWER = 0.8
"""ZoeDepth's answer goes with the focal length to the minus this: it notices a little of a wider lens."""
_REACH = np.array([34, 34, 0.21])
"""Of a measured pixel's correction: across and down (pixels), and in nearness."""
_STEEP = 0.08
"""A network blurs a step in depth into a slope. Pixels whose neighbours' nearness differs by this hang in the air."""
_THROUGH = 0.2
"""Another keyframe sees through a place if its own surface there is this much less near."""
_SUSPECT = 0.62
"""What looks like things that are less rigid than this is a mover at rest."""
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
    fitted = keyframe.fitted()
    used = (keyframe.triangulated > TRIANGULATED**-2) & (keyframe.stability > 0.5)
    cells = np.column_stack([keyframe.centres, keyframe.surface().ravel()]) / _REACH
    weights = closeness(cells, np.column_stack([keyframe.pixels, fitted])[used] / _REACH)
    rest = weights @ np.clip(keyframe.nearness - fitted, -0.3, 0.3)[used] / (weights.sum(1) + 1)
    return keyframe.depth * np.exp(
        -enlarged(keyframe.correction() + rest.reshape(keyframe.cells), keyframe.depth.shape)
    )


def frame_of(keyframe: Keyframe, camera: Camera, world: Similarity, left_out: np.ndarray) -> Frame:
    """Without the pixels of an image-sized mask."""
    depth = dense_depth(keyframe) * np.float32(world.scale)
    if not keyframe.measured:
        left_out = left_out | (cv2.morphologyEx(np.log(depth), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _STEEP)
    depth[depth > camera.far] = np.inf
    depth[left_out] = np.nan
    return Frame(keyframe.time, keyframe.colour, depth, camera, world.move(keyframe.T_world_camera))


def moving(keyframe: Keyframe, camera: Camera, config: MonoConfig) -> np.ndarray:
    """The mask of the pixels that stay out of the map, with a margin."""
    unstable = (keyframe.stability < config.least_stability) | _is_passing(keyframe, camera)
    unstable |= (keyframe.expected < _SUSPECT) & config.rigidity
    cells = cv2.dilate(_denoised(unstable.reshape(keyframe.cells)), np.ones((3, 3)))
    return enlarged(cells, keyframe.depth.shape) > 0.4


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


def triangulated_share(keyframes: Sequence[Keyframe], camera: Camera) -> float:
    """Of the pixels with texture, the share whose depth parallax has measured.

    An error of direction that all matches share does not average away, so the rays must also part by enough.
    """
    measured = total = 0.0
    for keyframe in keyframes:
        points = back_project(camera, keyframe.pixels, np.exp(-keyframe.fitted()))
        cosines = np.ones(len(points))
        for other, edge in keyframe.edges.items():
            place = (keyframe.T_world_camera.inverse() @ other.T_world_camera).position
            cosine = (unit(points) * unit(points - place)).sum(1)
            cosines = np.minimum(cosines, np.where(certainty(edge.terms.flow) > 0, cosine, 1))
        is_measured = (keyframe.triangulated > TRIANGULATED**-2) & (cosines < np.cos(_DIRECTION / TRIANGULATED))
        texture = keyframe.texture * keyframe.weights
        measured, total = measured + texture @ is_measured, total + texture.sum()
    return float(measured / (total + 1e-9))
