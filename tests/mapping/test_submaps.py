from dataclasses import replace

import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.mapper import Mapper
from mavscout.mapping.volumes.grid import FREE
from mavscout.perception.config import PerceptionConfig
from mavscout.query.search import Search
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
    best = Search(mapper.map, "bed").findings()[0]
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


def test_revisits_add_no_keyframes_or_voxels_and_the_folded_map_is_still_whole():
    scene, stops = two_rooms(bed=BED), ((1.5, 1.5, 1.2), (4.2, 2.3, 1.2))
    config = MapConfig(submap_frames=5, submap_overlap=0.95)
    mapper, once, sizes = Mapper(config, PerceptionConfig(mode="oracle")), tour(scene, *stops), []
    for lap in range(24):
        for frame in once:
            mapper.integrate(replace(frame, time=200 * lap + frame.time))
        sizes.append((len(mapper.finish().keyframes), sum(submap.blocks for submap in mapper.map.submaps)))
    map, (keyframes, blocks) = mapper.map, np.array(sizes).T
    assert len(map.submaps) > 40
    assert keyframes[-1] == keyframes[4]
    assert blocks.max() <= 5 * len(map.volume)

    area, anchors = map.mesh().areas.sum(), {submap.time: submap.T_submap_anchor for submap in map.submaps}
    map.move_anchors(lambda time: Pose.from_yaw((1, 0, 0), 0) @ anchors[time])
    assert map.mesh().areas.sum() == pytest.approx(area, rel=0.03)
    np.testing.assert_allclose(Search(map, "bed").findings()[0].position[:2], [6, 0.7], atol=0.25)


def test_a_revisit_notices_what_was_moved():
    mapper = Mapper(MapConfig(), PerceptionConfig(mode="oracle"))
    stops, elsewhere = ((4.2, 2.3, 1.0), (1.8, 2.3, 1.0)), ((0.2, 0.2, 0), (1.8, 1.2, 0.5))
    for lap, bed in enumerate([BED, BED, elsewhere, elsewhere]):
        for frame in tour(two_rooms(bed=bed), *stops, start=200 * lap):
            mapper.integrate(frame)
    (finding,) = Search(mapper.finish(), "bed").findings()
    assert finding.position[0] < 2
