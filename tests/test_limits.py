"""Absurd requests are refused before any work, by every way in."""

import json
import struct
import zlib

import gymnasium
import pytest

from mavscout.cli import main
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.datasets import SequenceConfig, open_sequence
from mavscout.env.config import EnvConfig
from mavscout.runs import RecordingConfig
from mavscout.runs.questions import read_picture
from mavscout.sweep.spec import nested, read_sweep
from tests.datasets import room
from tests.scenarios.buildings import scene_of, shell


@pytest.mark.parametrize(
    ("key", "value", "limit"),
    [
        ("map.voxel", 0.001, "0.01"),
        ("map.voxel", 0.01, "limit is 14"),
        ("robot.camera.width", 100_000, "4096"),
        ("robot.camera.height", 4000, "limits of 1 to 149"),
        ("robot.camera.rate", 1e6, "100"),
        ("robot.camera.far", 1000, "30"),
        ("robot.max_speed", 1e-9, "0.01"),
        ("duration", 1e9, "86400"),
        ("movers.people", 10_000, "50"),
        ("evaluation.scene_samples", 10**10, "5000000"),
        ("planner.candidates", 10**9, "1000"),
        ("query", "bed " * 1000, "1000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_absurd_flight(capsys, tmp_path, key, value, limit):
    keys, setting = nested({key: value}), f"{key}={json.dumps(value)}"
    tasks = ["NextBestView"] + ["Explore"] * (key.partition(".")[0] in EnvConfig.model_fields)
    with pytest.raises(InputError, match=limit):
        RunConfig.parse(keys)
    for task in tasks:
        with pytest.raises(InputError, match=limit):
            gymnasium.make(f"mavscout/{task}-v0", **keys)
    for command in ["run"], ["sweep", "quick"]:
        with pytest.raises(SystemExit, match=r"^2$"):
            main([*command, "--set", setting, "--out", str(tmp_path / "out")])
        assert limit in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_count_of_seeds_may_be_written_in_any_way_but_not_be_a_billion():
    assert [len(read_sweep("quick", settings=[f"seeds={text}"]).seeds) for text in ("1e2", "'2'")] == [100, 2]
    with pytest.raises(InputError, match="limit of 100,000"):
        read_sweep("quick", settings=["seeds=1e9"])


def test_a_scene_with_too_many_voxels_is_refused_before_the_flight():
    config = RunConfig.parse({"map": {"voxel": 0.02}, "start": {"position": [2, 2, 1]}})
    with pytest.raises(InputError, match="spans 3,750,000,000 voxels"):
        config.open_env(scene_of(wall=shell((100, 100, 3))))


@pytest.mark.parametrize("intrinsics", [(0.8, 0.8, 0.5, 0.5), (1e12, 1e12, 32, 24)])
def test_intrinsics_that_are_not_in_pixels(tmp_path, intrinsics):
    room.write_tum(tmp_path, 1)
    with pytest.raises(InputError, match=r"degrees, outside the limits.*--intrinsics"):
        open_sequence(tmp_path, SequenceConfig(intrinsics=intrinsics, depth_scale=5000))


def test_a_recordings_range_is_checked_before_it_is_opened():
    with pytest.raises(InputError, match="500 voxels"):
        RecordingConfig.parse({"sequence": {"far": 1e9}})


def test_an_image_of_100_000_pixels_a_side(tmp_path):
    room.write_tum(tmp_path, 1)
    (path,) = tmp_path.glob("depth/*.png")
    png = bytearray(path.read_bytes())
    png[16:24] = struct.pack(">II", 100_000, 100_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    path.write_bytes(png)
    with pytest.raises(InputError, match="too large to decode"):
        open_sequence(tmp_path, SequenceConfig(intrinsics=room.INTRINSICS, depth_scale=5000))
    with pytest.raises(InputError, match="exceeds limit"):
        read_picture(path)
