"""Passers: hits in voxels that have mostly been seen empty. Something has just come there, or is very thin."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.mapping.hits import mark_hits
from mavscout.mapping.volume import FULL, Volume

_MOSTLY_EMPTY = -FULL // 3
_NEAR, _TALL = 1.5, 1.9
"""m."""


def forget_passers(volume: Volume) -> None:
    blocks = volume.blocks
    rows = np.flatnonzero(blocks.skins[: len(volume)] >= 0)
    passers = (blocks.hits[blocks.skins[rows]] > 0) & (blocks.odds[rows] < _MOSTLY_EMPTY)
    blocks.hits[blocks.skins[rows]] *= ~passers
    volume.clock += 1
    blocks.stamps[rows[passers.any(1)]] = volume.clock


def ground_passers(volume: Volume, camera: Camera, T_world_camera: Pose) -> None:
    """A passer close by, at the bottom of the picture, is taken to go on down: a head has a body under it."""
    rays = camera.rays[-1 - camera.height // 20, :: max(camera.width // 40, 1)]
    points = T_world_camera.apply(
        (np.arange(camera.near, _NEAR, volume.voxel / 2)[:, None, None] * rays).reshape(-1, 3)
    )
    points = points[(volume.read("hits", points) > 0) & (volume.read("odds", points) < _MOSTLY_EMPTY)]
    if len(points):
        below = points[:, None] - np.arange(0, _TALL, volume.voxel)[:, None] * (0, 0, 1)
        empty = volume.read("odds", below.reshape(-1, 3)).reshape(len(points), -1) < _MOSTLY_EMPTY
        mark_hits(volume, below[np.logical_and.accumulate(empty, axis=1)])
