"""A small textured room on film, and stand-ins for the networks that look the truth up by the picture."""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.datasets.monocular import VideoFrame
from mavscout.scenarios.generator.modelling.shapes import box
from mavscout.scenarios.people import Figure
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Instance, Material, Scene
from mavscout.slam.mono.flow import DisFlow
from mavscout.slam.mono.networks import Networks

CAMERA = Camera.from_fov(200, 152, np.radians(75))
RATE = 10


@cache
def room(seed=0):
    """6 x 5 x 2.6 m, with two crates."""
    rng = np.random.default_rng(seed)

    def thing(*spans):
        noise = gaussian_filter(rng.normal(size=(96, 96)), 2.5, mode="wrap")
        texture = np.clip(150 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)[..., None].repeat(3, 2)
        return Instance("thing", (box(*spans, Material(tuple(rng.uniform(0.5, 1, 3)), texture)),))

    spans = ((0, 6), (0, 5), (-1e-3, 2.6)), ((3.5, 4.2), (0.8, 1.6), (0, 1)), ((3.8, 4.6), (3, 3.8), (0, 1.4))
    return Scene("room", tuple(thing(*each) for each in spans))


def path(count, step=0.05, turn=0.025, nod=0.08):
    """Forward and to the left, turning left, nodding, and looking a little down."""
    n = np.arange(count)
    turns = Rotation.from_euler("ZYX", np.column_stack([turn * n - 0.3, 0.25 + nod * np.sin(n / 4), 0 * n])).as_matrix()
    places = (1.2, 1.5, 1.4) + step * n[:, None] * (0.8, 0.6, 0)
    return {i / RATE: Pose(turns[i], places[i]) @ T_BODY_CAMERA for i in range(count)}


class Studio:
    """It films, and then answers as the networks would for its own pictures, with a network's faults."""

    def __init__(self):
        self._thumbnails, self._truths = [], []

    def film(self, track, seed=0, person=False, ahead=False):
        """A person crosses the room, or steps in `ahead` of the camera and keeps there."""
        renderer, figure, frames = Renderer(room(seed)), Figure(np.random.default_rng(1)), []
        for time, pose in track.items():
            place = np.array([3.1, 1.3 + 0.5 * time, 0])
            if ahead:
                place = pose.apply(np.array([max(0.8 - time, 0), 0, 0.8])) * (1, 1, 0)
            visitors = Scene("", (figure.at(place, 0 if ahead else 1.57, time),)) if person or ahead else None
            view = renderer.render(CAMERA, pose, visitors)
            moving = view.faces >= len(room(seed).mesh.faces)
            self._thumbnails.append(view.colour[4::8, 4::8].astype(float))
            self._truths.append((view.depth, pose.apply(CAMERA.rays * view.depth[..., None]) + 9 * seed, moving))
            frames.append(VideoFrame(time, view.colour))
        return frames

    def networks(self, movers=False):
        return Networks(self, self, DisFlow(), self if movers else None)

    def depth(self, colour):
        """Off by about 8% a picture, and tilted."""
        index = self._index(colour)
        scale, *tilt = np.random.default_rng(index).normal(0, 0.08, 3)
        return (self._truths[index][0] * np.exp(scale + CAMERA.rays[..., :2] @ tilt)).astype(np.float32)

    def embed(self, colour):
        """Waves in space, so that a place has its own embedding; people have another."""
        _, points, moving = self._truths[self._index(colour)]
        phases = points[::2, ::2] @ np.random.default_rng(0).normal(0, 2, (3, 24))
        waves = np.concatenate([np.cos(phases), np.sin(phases)], 2)
        return np.where(moving[::2, ::2, None], 0.7, waves).reshape(19, 4, 25, 4, -1).mean((1, 3))

    def movable(self, colour):
        return cv2.resize(self._truths[self._index(colour)][2] * 1.0, (20, 15), interpolation=cv2.INTER_AREA)

    def _index(self, colour):
        return int(np.abs(np.array(self._thumbnails) - colour[4::8, 4::8]).sum((1, 2, 3)).argmin())
