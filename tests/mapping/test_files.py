import json
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image
from ruamel.yaml import YAML

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.files import load_map, save_map
from mavscout.mapping.files.exports import write_occupancy, write_segment_cloud
from mavscout.mapping.mapper import Mapper
from mavscout.perception.config import PerceptionConfig
from mavscout.query.search import Search
from tests.views import mapped, tour, two_rooms

SCENE = two_rooms(bed=((4.2, 0.2, 0), (5.8, 1.2, 0.5)))
FRAMES = tour(SCENE, (1.5, 1.5, 1.2), (4.2, 2.3, 1.1), (3.6, 1.8, 0.9))


@pytest.fixture(scope="module")
def mapper():
    return mapped(FRAMES, submap_frames=8, submap_keyframes=8, memory={"enabled": True})


@pytest.fixture
def saved(mapper, tmp_path):
    save_map(mapper.map, tmp_path / "map.npz")
    return tmp_path / "map.npz"


def test_a_saved_map_answers_as_the_live_one(mapper, saved):
    loaded = load_map(saved.parent)
    assert loaded.encoder == "oracle"
    for text in "bed", "bathroom":
        live, again = ([found.to_json() for found in Search(map, text).findings()] for map in (mapper.map, loaded))
        assert live == again != []
    np.testing.assert_array_equal(loaded.mesh().triangles, mapper.map.mesh().triangles)
    np.testing.assert_array_equal(loaded.submaps[1].volume.blocks.odds, mapper.map.submaps[1].volume.blocks.odds)
    np.testing.assert_array_equal(loaded.memory.long_term.embeddings, mapper.map.memory.long_term.embeddings)
    assert len(loaded.memory.long_term.points) > 0


@pytest.mark.parametrize("mode", ["oracle", "none"])
def test_an_empty_map_round_trips(mode, tmp_path):
    save_map(mapped([], mode).map, tmp_path / "map.npz")
    assert len(load_map(tmp_path).mesh().faces) == 0


def test_mapping_goes_on_from_a_saved_map(tmp_path):
    first = mapped(FRAMES[:10]).map
    save_map(first, tmp_path / "map.npz")
    mapper = Mapper(first.config, first.perception, load_map(tmp_path))
    for frame in FRAMES[10:]:
        mapper.integrate(frame)
    assert mapper.finish().mesh().areas.sum() == pytest.approx(mapped(FRAMES).map.mesh().areas.sum())
    assert len(Search(mapper.map, "bed").findings()) == 1
    with pytest.raises(InputError, match="mode to its own, oracle"):
        Mapper(MapConfig(), PerceptionConfig(mode="none"), load_map(tmp_path))


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_cut_off_file_is_named_as_such(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(InputError, match="cut off"):
        load_map(saved)


@pytest.mark.parametrize("header", ["[]", '{"format": "one"}', '{"format": 1}', "{"])
def test_an_archive_with_another_header_is_not_a_map(saved, header):
    np.savez(saved, **dict(np.load(saved)) | {"header": header})
    with pytest.raises(InputError, match="not a map"):
        load_map(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    arrays = dict(np.load(saved))
    np.savez(saved, **arrays | {"header": json.dumps({"format": 99})})
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        load_map(saved)


def test_a_pickle_is_refused(saved):
    np.savez(saved, header=np.array([{}], object))
    with pytest.raises(InputError, match="not a map"):
        load_map(saved)


def test_a_failed_write_leaves_the_old_file(mapper, saved, monkeypatch):
    def fail(file, arrays):
        file.write(b"half")
        raise OSError("disk full")

    before = saved.read_bytes()
    monkeypatch.setattr("mavscout.mapping.files.npz.write_archive", fail)
    with pytest.raises(OSError, match="disk full"):
        save_map(mapper.map, saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_the_cloud_has_segment_ids(mapper, tmp_path):
    write_segment_cloud(tmp_path / "cloud.ply", mapper.map, mapper.map.mesh())
    cloud = trimesh.load(tmp_path / "cloud.ply", process=False)
    ids = cloud.metadata["_ply_raw"]["vertex"]["data"]["segment"]
    on_bed = np.linalg.norm(cloud.vertices - (5, 0.7, 0.5), axis=1) < 0.3
    assert (Search(mapper.map, "bed").similarities()[ids[on_bed]] > 0.5).mean() > 0.9


def test_the_occupancy_map_reads_as_map_server_would(mapper, tmp_path):
    write_occupancy(tmp_path / "maps", mapper.map.volume, mapper.map.mesh())
    about = YAML(typ="safe").load(tmp_path / "maps" / "storey-0.yaml")
    darkness = 1 - np.asarray(Image.open(tmp_path / "maps" / about["image"])) / 255

    def at(*point):
        column, row = ((np.array(point) - about["origin"][:2]) / about["resolution"]).astype(int)
        value = darkness[len(darkness) - 1 - row, column]
        return "occupied" if value > about["occupied_thresh"] else "free" if value < about["free_thresh"] else "unknown"

    assert [at(5, 0.7), at(5, 2.3), at(3, 2.5), at(3, 1.4)] == ["occupied", "free", "occupied", "free"]


def test_a_map_too_wide_for_the_dense_grid_is_exported(tmp_path):
    away = Pose.from_yaw((2000, 2000, 0), 0)
    map = mapped([FRAMES[0], replace(FRAMES[0], T_world_camera=away @ FRAMES[0].T_world_camera)], "none").map
    write_occupancy(tmp_path / "maps", map.volume, map.mesh())
    assert YAML(typ="safe").load(tmp_path / "maps" / "storey-0.yaml")["resolution"] == pytest.approx(0.3)


def test_frames_that_cannot_be_mapped_are_refused():
    with pytest.raises(InputError, match="no colour"):
        mapped([replace(FRAMES[0], colour=None)])
    with pytest.raises(InputError, match="subtract an origin"):
        mapped([replace(FRAMES[0], T_world_camera=Pose.from_yaw((5e5, 5.4e6, 0), 0))])


def test_a_map_of_format_1_opens_and_answers(tmp_path):
    """That format had no objects, no embedding of a whole keyframe, and no `objects` among its parameters."""
    map = mapped(tour(two_rooms(bed=((4.2, 0.2, 0), (5.8, 1.2, 0.5))), (4.2, 2.4, 1.1))).map
    save_map(map, tmp_path / "map.npz")
    later = "objects/", "crops/", "photos", "keyframes/embedding", "keyframes_lengths/embedding"
    arrays = {name: array for name, array in np.load(tmp_path / "map.npz").items() if not name.startswith(later)}
    header = json.loads(str(arrays["header"])) | {"format": 1}
    del header["perception"]["objects"]
    np.savez(tmp_path / "map.npz", **arrays | {"header": json.dumps(header)})
    old = load_map(tmp_path)
    for text in "bed", "bathroom":
        (before,), (after,) = Search(map, text).findings(), Search(old, text).findings()
        assert after.position == pytest.approx(before.position, abs=0.5)
