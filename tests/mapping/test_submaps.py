from dataclasses import replace

import numpy as np

from mavscout.core.pose import Pose
from mavscout.mapping.grid import FREE
from mavscout.mapping.search import Search
from tests.views import mapped, tour, two_rooms

BED = (4.2, 0.2, 0), (5.8, 1.2, 0.5)


def rmse(map, scene):
    return np.sqrt(np.mean(scene.proximity.distance(map.mesh().sample(100, np.random.default_rng(0))[0]) ** 2))


def test_correcting_an_anchor_moves_its_surface_segments_and_free_space():
    scene = two_rooms(bed=BED)
    true = tour(scene, (1.5, 1.5, 1.2), (4.2, 2.3, 1.2))
    drift = Pose.from_yaw((0.9, -0.3, 0.1), 0.2)
    drifted = true[:10] + [replace(frame, T_world_camera=drift @ frame.T_world_camera) for frame in true[10:]]
    mapper = mapped(drifted, submap_frames=10, submap_keyframes=10)
    assert len(mapper.map.submaps) == 2
    assert rmse(mapper.map, scene) > 0.2

    mapper.map.move_anchors(lambda time: true[int(time)].T_world_camera)
    assert rmse(mapper.map, scene) < 0.02
    best = Search(mapper.map, mapper.encoder, "bed").findings()[0]
    np.testing.assert_allclose(best.position[:2], [5, 0.7], atol=0.25)
    assert mapper.map.grid.state_at(np.array([[5, 2.3, 1.2], [6.6, 2.5, 1.2]])).tolist() == [FREE, 0]

    mapper.integrate(replace(true[0], time=20.0))
    assert len(mapper.map.submaps) == 3


def test_a_submap_ends_when_the_view_leaves_it():
    scene = two_rooms(doorway=0.0)
    frames = tour(scene, (1.5, 1.5, 1.2), (4.5, 1.5, 1.2))
    assert len(mapped(frames[:10], "none", submap_frames=5, submap_keyframes=99).map.submaps) == 1
    assert len(mapped(frames, "none", submap_frames=5, submap_keyframes=99).map.submaps) == 2


def test_what_another_submap_has_seen_is_no_frontier():
    frames = tour(two_rooms(), (1.5, 1.5, 1.2), (2, 2, 1.0))
    split, whole = (mapped(frames, "none", submap_frames=count, submap_keyframes=1).map for count in (3, 99))
    assert len(split.submaps) > 5
    assert split.grid.frontiers.sum() == whole.grid.frontiers.sum()
