"""Proposals, and objects followed from frame to frame, with mean colours in place of a model."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.mapping.objects.layer import Objects
from mavscout.mapping.objects.projection import project
from mavscout.mapping.objects.tracker import ObjectTracker, embed_sightings
from mavscout.perception.encoder import unit
from mavscout.perception.instances import propose
from mavscout.perception.segmenter import GraphSegmenter, SegmenterConfig
from tests.views import two_rooms, view

CAMERA = Camera.from_fov(320, 240, np.pi / 2)
CRATE = (2.2, 1.9, 0), (2.6, 2.3, 0.5)
PICTURE = (2.96, 2.1, 1.2), (2.97, 2.7, 1.6)
TOY = (2.3, 1.0, 0), (2.42, 1.12, 0.1)


class MeanColour:
    def encode_pictures(self, pictures, scale):
        return unit(np.array([picture.mean((0, 1)) for picture in pictures]).reshape(-1, 3))


def proposals_of(frame):
    return propose(frame, GraphSegmenter(SegmenterConfig()).segment(frame, 2))


def matching(points, corners):
    """Which of (n, samples, 3) lie on that box and span most of it."""
    box = Box(*np.array(corners))
    spans = np.linalg.norm(np.ptp(points, axis=1), axis=1)
    return np.array([box.distance(each).max() < 0.1 for each in points]) & (spans > 0.6 * np.linalg.norm(box.size))


@pytest.mark.parametrize("corners", [CRATE, PICTURE, TOY], ids=["free", "flat", "tiny"])
def test_things_are_proposed_and_walls_are_not(corners):
    proposals = proposals_of(view(two_rooms(doorway=0.01, thing=corners), (0.4, 1.7, 1.0), camera=CAMERA))
    assert matching(proposals, corners).any()
    assert len(proposals) < 10


@pytest.mark.parametrize("seed", range(3))
def test_a_projection_is_the_cameras_own(seed):
    frame = view(two_rooms(), (0.5, 1.5, 1.2), camera=CAMERA)
    points = np.random.default_rng(seed).uniform((-1, -1, 0), (4, 4, 2.4), (20, 40, 3)).astype(np.float32)
    projections = project(points, frame)
    for n, cloud in enumerate(points):
        local = frame.T_world_camera.inverse().apply(cloud)
        pixels = CAMERA.project(local[replace(CAMERA, near=0.05).sees(local)]) + 0.5
        assert projections.inside[n] == pytest.approx(len(pixels) / 40)
        assert projections.windows[n] == pytest.approx(np.r_[pixels.min(0), pixels.max(0)], abs=0.01)


def follow(objects, tracker, scene, xs, start=0):
    """Fly toward the crate. Only the first frame gives proposals."""
    for n, x in enumerate(xs):
        frame = view(scene, (x, 2.1, 0.6), time=start + n, camera=CAMERA)
        if n == 0:
            tracker.associate(proposals_of(frame), frame, 0)
        tracker.observe(frame, 0)
    for row, crop in embed_sightings(tracker.take_settled(np.inf), MeanColour(), 1):
        objects.add_crop(row, crop)


def test_an_object_gets_the_crop_of_a_nearer_frame_moves_with_its_submap_and_goes_when_it_is_gone():
    objects, scene = Objects(), two_rooms(doorway=0.01, crate=CRATE)
    tracker = ObjectTracker(objects, least_sightings=1)
    follow(objects, tracker, scene, [0.2, 0.6, 1.1, 0.3])
    (row,) = np.flatnonzero(matching(objects["points"], CRATE))
    (crop,) = objects.crops[row]
    assert crop.photo.T_submap_camera.position[0] == pytest.approx(1.1)
    assert crop.embedding.argmax() == 2  # it is blue

    count, sightings = len(objects), objects["sightings"][row]
    follow(objects, tracker, scene, [0.25], start=10)
    assert objects["sightings"][row] > sightings
    assert matching(objects["points"], CRATE).sum() == 1
    assert len(objects) <= count + 1

    before = objects["points"][row].copy()
    objects.move(0, Pose(position=np.array([0, 0.02, 0])))
    np.testing.assert_allclose(objects["points"][row] - before, np.tile([0, 0.02, 0], (40, 1)), atol=1e-6)

    follow(objects, tracker, two_rooms(doorway=0.01), [0.6, 0.7, 0.8, 0.9], start=20)
    assert not objects["present"][row]
    assert objects.crops[row] == ()


@pytest.mark.parametrize(
    ("proposed", "is_shown"), [("y", False), ("yy", True), ("yny", False), ("ynyny", False), ("ynynyny", True)]
)
def test_the_model_sees_what_is_proposed_often_or_at_every_chance(proposed, is_shown):
    frame = view(two_rooms(doorway=0.01, crate=CRATE), (0.4, 2.1, 0.6), camera=CAMERA)
    proposals = proposals_of(frame)
    crate = proposals[matching(proposals, CRATE)][:1]
    tracker = ObjectTracker(Objects(), least_sightings=4)
    for answer in proposed:
        tracker.associate(crate[: int(answer == "y")], frame, 0)
        tracker.observe(frame, 0)
    assert len(tracker.take_settled(np.inf)) == is_shown


def test_what_the_image_cuts_off_can_be_left_out():
    frame = view(two_rooms(doorway=0.01, crate=CRATE), (1.4, 2.1, 1.0), camera=CAMERA)
    for only_whole in (True, False):
        objects = Objects()
        ObjectTracker(objects, 1).associate(proposals_of(frame), frame, 0, only_whole)
        on_crate = [Box(*np.array(CRATE)).distance(each).max() < 0.1 for each in objects["points"]]
        assert any(on_crate) != only_whole
