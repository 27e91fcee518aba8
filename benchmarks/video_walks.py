"""The films of `video.py`: hand-held walks through the test homes, alone and among movers, and movers drawn over the
real kitchen. Each is an H.264 file, with the camera's true poses and the movers' pixels beside it.
"""

from typing import NamedTuple

import av
import cv2
import numpy as np
from common import DATA, scene_of
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.datasets import SequenceConfig, open_video
from mavscout.scenarios.generator.modelling.assembly import item, moved, posed
from mavscout.scenarios.generator.modelling.materials import printed
from mavscout.scenarios.generator.modelling.pictures import abstract
from mavscout.scenarios.generator.modelling.shapes import box, span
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
    "studio": (68, (5.5, -3.6), (1.2, -1.0)),
    "house-attic": (75, (7.2, -5.5), (1.0, -1.5)),
}
"""The field of view (degrees), which is never the 65 that the estimator starts from, and the route's ends."""
RATE, SPEED, HEIGHT, SHORT = 10, 0.6, 1.45, 1.9
"""Frames a second, m/s, the camera's height (m), and how far before the route's end it stops (m)."""


class Film(NamedTuple):
    place: str
    movers: str = ""
    """`people`, or `crates`, which no word of `mono.movable` names."""
    how: str = ""
    """`ahead` of the camera all the way, `meeting` it, or `pacing` before it."""
    seed: int = 1
    frames: slice = slice(None)

    @property
    def name(self):
        return "-".join(filter(None, self[:3])) + f"-{self.seed}" * (self.seed > 1)


_FIRST, _LAST = slice(90), slice(-90, None)
STILL = [Film(home) for home in list(WALKS)[:3]]
DEVELOPMENT = [
    *(Film(film.place, "people", "ahead") for film in STILL),
    Film("kitchen", "people", "pacing"),
    Film("apartment-2bed", "people", "meeting", 2, _FIRST),
    Film("house-4bed", "crates", "meeting", 3, _FIRST),
    Film("kitchen", "crates", "pacing", 4, _FIRST),
]
HELD_OUT = [
    Film("apartment-3bed", "people", "meeting", 5, _FIRST),
    Film("studio", "people", "meeting", 6, _FIRST),
    Film("kitchen", "people", "pacing", 7, _LAST),
    Film("house-attic", "crates", "meeting", 8, _FIRST),
    Film("house-4bed", "crates", "ahead", 9, _LAST),
]
"""No choice in the estimator was made by these."""


class Crates:
    """A stack of printed boxes, as on a trolley. It is rigid and richly textured, so it could pass for the room."""

    def __init__(self, rng):
        sizes = rng.uniform(0.36, 0.46, 3)
        self._parts = [
            box(span(size), span(0.35), (0.1 + 0.48 * n, 0.58 + 0.48 * n), printed(np.tile(abstract(rng), (2, 2, 1))))
            for n, size in enumerate(sizes)
        ]

    def at(self, position, yaw, _):
        return item("crates", posed(moved(self._parts, yaw=0.3), Pose.from_yaw(position, yaw - np.pi / 2)))[0]


MOVERS = {"people": Figure, "crates": Crates}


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
            if Film(home) in STILL:
                thing = min(things, key=lambda centre: np.linalg.norm(centre - positions[frames][0]))
                ahead[frames] = thing - positions[frames]
        yaws = gaussian_filter1d(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])), 0.7 * RATE, mode="nearest")
        angles = np.column_stack([yaws, np.full(count, 0.3), np.zeros(count)])
        angles += noise(rng, count, 1, (0.08, 0.04, 0.02)) + noise(rng, count, 0.2, [0.008] * 3)
        positions += np.array([0, 0, HEIGHT]) + noise(rng, count, 0.3, [0.012] * 3)
        turns = Rotation.from_euler("ZYX", angles).as_matrix()
        self.track = {n / RATE: Pose(turns[n], positions[n]) @ T_BODY_CAMERA for n in range(count)}

    def ahead(self, mover, rng):
        """Two go ahead of the camera, weaving and changing their pace. Yields each one's shape, frame by frame."""
        for lead, side in ((self._lead, 0.2), (self._lead + 0.55, -0.2)):
            drift = np.clip(noise(rng, len(self._walked), 0.8, (0.2, 0.15)), -0.35, 0.35)
            walked = self._walked + lead + drift[:, 0]
            yield map(mover(rng).at, *self._beside(walked, side + drift[:, 1]), walked, strict=True)

    def meeting(self, mover, rng):
        """In turn, one crosses the way, one comes toward the camera, and one stands by and then leaves."""
        times = np.arange(len(self._walked)) / RATE
        for second in range(1, 10, 2 if mover is Crates else 1):  # they are twice as large
            gone, side = rng.uniform(0.35, 0.7) * (times - second), rng.choice((-1, 1))
            met = np.full(len(times), SPEED * second + self._lead * rng.uniform(0.8, 1.1))
            along, aside, turn = (
                (met - 0.5, side * (0.45 + np.maximum(gone - 0.2, 0)), side * np.pi / 2),
                (met, side * gone, side * np.pi / 2),
                (met - gone, np.full(len(times), side * 0.42), np.pi),
            )[second % 3]
            places, yaws = self._beside(along, aside)
            yield map(mover(rng).at, places, yaws + turn, along + aside, strict=True)

    def _beside(self, distances, sides):
        """Places to the left of the route, and its heading there."""
        steps = self._place(distances + 0.2) - self._place(distances - 0.4)
        yaws = np.arctan2(steps[:, 1], steps[:, 0])
        return self._place(distances) + sides[:, None] * np.column_stack([-np.sin(yaws), np.cos(yaws), 0 * yaws]), yaws

    def _place(self, distances):
        return np.column_stack([np.interp(distances, self._along, axis) for axis in self._route.T])


def walk_shots(film):
    """Each frame's picture, movers' pixels and pose."""
    walk, camera, rng = Walk(film.place), camera_of(film.place), np.random.default_rng(0)
    movers = getattr(walk, film.how)(MOVERS[film.movers], np.random.default_rng(film.seed)) if film.movers else ()
    renderer = Renderer(walk.scene)
    for pose, *shapes in list(zip(walk.track.values(), *movers, strict=True))[film.frames]:
        view = renderer.render(camera, pose, Scene("movers", tuple(shapes)) if shapes else None)
        grain = rng.integers(-2, 3, (*view.depth.shape, 1), np.int16)
        picture = np.clip(cv2.GaussianBlur(view.colour, (0, 0), 0.6) + grain, 0, 255).astype(np.uint8)
        yield picture, view.faces >= len(walk.scene.mesh.faces), pose


def kitchen_shots(film):
    """Two pace to and fro, 1 to 1.4 m before the camera."""
    real, rng = open_video(KITCHEN, SequenceConfig(colour_only=True)), np.random.default_rng(film.seed)
    camera, eye = Camera(640, 480, 525, 525, 320, 240), Pose(position=np.array([0, 0, 1.15])) @ T_BODY_CAMERA
    movers = [(MOVERS[film.movers](rng), far, rng.uniform(0, 7), rng.uniform(0.35, 0.6)) for far in (1.05, 1.4)]
    for still in list(real)[film.frames]:
        figures = []
        for figure, distance, phase, pace in movers:
            angle = phase + pace * still.time
            place, yaw = np.array([distance, 1.1 * np.sin(angle), 0]), np.arctan2(np.cos(angle), 0.5)
            figures.append(figure.at(place, yaw, 0.7 * pace * still.time))
        view = Renderer(Scene("movers", tuple(figures))).render(camera, eye)
        picture = np.where(view.faces[..., None] >= 0, cv2.GaussianBlur(view.colour, (0, 0), 0.8), still.colour)
        yield picture, view.faces >= 0, real.poses_at([still.time])[still.time]


def shoot(film, path):
    masks, poses = [], []
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "20", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_count = 640, 480, 1
        for picture, mask, pose in walk_shots(film) if film.place in WALKS else kitchen_shots(film):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            masks.append(mask[2::5, 2::5])
            poses.append(pose.matrix)
        container.mux(stream.encode())
    np.savez_compressed(path.with_suffix(".npz"), masks=masks, poses=poses)
