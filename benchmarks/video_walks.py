"""The films of `video.py`: hand-held walks through the test homes, alone and behind people, and people drawn over the
real kitchen. Each is an H.264 file, with the camera's true poses and the people's pixels beside it.
"""

from itertools import repeat

import av
import cv2
import numpy as np
from common import DATA, scene_of
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.datasets import SequenceConfig, open_film
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.people import Figure
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene
from mavscout.scenarios.walkways import Walkways

KITCHEN = DATA / "sequences" / "7scenes_kitchen"
WALKS = {
    "apartment-2bed": (72, (8.7, -0.9), (0.6, -0.8)),
    "apartment-3bed": (58, (1.8, -0.8), (10.4, -7.0)),
    "house-4bed": (80, (12.9, -5.0), (5.6, -0.6)),
}
"""The field of view (degrees), which is never the 65 that the estimator starts from, and the route's ends."""
RATE, SPEED, HEIGHT, SHORT = 10, 0.6, 1.45, 1.9
"""Frames a second, m/s, the camera's height (m), and how far before the route's end it stops (m)."""


def camera_of(home):
    return Camera.from_fov(640, 480, np.radians(WALKS[home][0]))


def noise(rng, count, seconds, sizes):
    values = gaussian_filter1d(rng.normal(size=(count, len(sizes))), seconds * RATE, axis=0)
    return values / values.std(0) * sizes


class Walk:
    """It looks at the sofa, then along the route, and last at the bed, with the sway and shake of a hand."""

    def __init__(self, home):
        self.scene = scene = load_scene(scene_of(home))
        self._lead = 0.45 + camera_of(home).fx / 480  # so that they cover about a quarter of the image
        self._ways, rng = Walkways(scene, np.array(scene.start.position)), np.random.default_rng(0)
        route = self._ways.route(*(np.array([*end, 0]) for end in WALKS[home][1:]))
        self._route = gaussian_filter1d(route, 2, axis=0, mode="nearest")
        self._along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(self._route, axis=0), axis=1))]
        length = self._along[-1] - SHORT
        self._walked = walked = np.linspace(0, length, count := int(length / SPEED * RATE))
        positions, ahead = self._place(walked), self._place(walked + 1.5) - self._place(walked - 0.1)
        for label, frames in (("sofa", slice(RATE + 5)), ("bed", slice(-RATE - 5, None))):
            things = [instance.box.centre for instance in scene.instances if instance.label == label]
            thing = min(things, key=lambda centre: np.linalg.norm(centre - positions[frames][0]))
            ahead[frames] = thing - positions[frames]
        yaws = gaussian_filter1d(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])), 0.7 * RATE, mode="nearest")
        angles = np.column_stack([yaws, np.full(count, 0.3), np.zeros(count)])
        angles += noise(rng, count, 1, (0.08, 0.04, 0.02)) + noise(rng, count, 0.2, [0.008] * 3)
        positions += np.array([0, 0, HEIGHT]) + noise(rng, count, 0.3, [0.012] * 3)
        turns = Rotation.from_euler("ZYX", angles).as_matrix()
        self.track = {n / RATE: Pose(turns[n], positions[n]) @ T_BODY_CAMERA for n in range(count)}

    def people(self, seed):
        """For each frame, two people who go ahead of the camera, weaving and changing their pace."""
        rng, tracks = np.random.default_rng(seed), []
        for lead, side in ((self._lead, 0.2), (self._lead + 0.55, -0.2)):
            drift = np.clip(noise(rng, len(self._walked), 0.8, (0.2, 0.15)), -0.35, 0.35)
            walked = self._walked + lead + drift[:, 0]
            places, steps = self._place(walked), self._place(walked + 0.2) - self._place(walked - 0.4)
            yaws = np.arctan2(steps[:, 1], steps[:, 0])
            places += (side + drift[:, 1:]) * np.column_stack([-np.sin(yaws), np.cos(yaws), 0 * yaws])
            tracks.append(map(Figure(rng).at, places, yaws, walked))
        return (Scene("people", both) for both in zip(*tracks, strict=True))

    def _place(self, distances):
        return np.column_stack([np.interp(distances, self._along, axis) for axis in self._route.T])


def walk_shots(home, seed):
    """Each frame's picture, people's pixels and pose. With a seed of 0 there are no people."""
    walk, camera, rng = Walk(home), camera_of(home), np.random.default_rng(0)
    renderer, people = Renderer(walk.scene), walk.people(seed) if seed else repeat(None)
    for pose, visitors in zip(walk.track.values(), people, strict=False):
        view = renderer.render(camera, pose, visitors)
        grain = rng.integers(-2, 3, (*view.depth.shape, 1), np.int16)
        picture = np.clip(cv2.GaussianBlur(view.colour, (0, 0), 0.6) + grain, 0, 255).astype(np.uint8)
        yield picture, view.faces >= len(walk.scene.mesh.faces), pose


def kitchen_shots(seed):
    """Two people pace to and fro, 1 to 1.4 m before the camera."""
    film, rng = open_film(KITCHEN, SequenceConfig(colour_only=True)), np.random.default_rng(seed)
    camera, eye = Camera(640, 480, 525, 525, 320, 240), Pose(position=np.array([0, 0, 1.15])) @ T_BODY_CAMERA
    people = [(Figure(rng), distance, rng.uniform(0, 7), rng.uniform(0.35, 0.6)) for distance in (1.05, 1.4)]
    for still in film:
        figures = []
        for figure, distance, phase, pace in people:
            angle = phase + pace * still.time
            place, yaw = np.array([distance, 1.1 * np.sin(angle), 0]), np.arctan2(np.cos(angle), 0.5)
            figures.append(figure.at(place, yaw, 0.7 * pace * still.time))
        view = Renderer(Scene("people", tuple(figures))).render(camera, eye)
        picture = np.where(view.faces[..., None] >= 0, cv2.GaussianBlur(view.colour, (0, 0), 0.8), still.colour)
        yield picture, view.faces >= 0, film.given([still.time])[still.time]


def film(name, seed, path):
    masks, poses = [], []
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "20", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_count = 640, 480, 1
        for picture, mask, pose in walk_shots(name, seed) if name in WALKS else kitchen_shots(seed):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            masks.append(mask[2::5, 2::5])
            poses.append(pose.matrix)
        container.mux(stream.encode())
    np.savez_compressed(path.with_suffix(".npz"), masks=masks, poses=poses)
