from dataclasses import replace

import numpy as np
import pytest

from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.datasets import SequenceConfig, SequenceWriter, open_sequence
from tests.datasets import room


def episode(far=5.0, count=4):
    rng, camera = np.random.default_rng(0), replace(room.CAMERA, near=0.2, far=far)
    for step in range(count):
        time = step * 0.2
        depth = rng.uniform(0.2, far, (48, 64)).astype(np.float32)
        depth[0, :3] = np.nan, np.inf, np.nextafter(np.float32(far), np.float32(0))
        imu = np.column_stack([np.linspace(time - 0.2, time, 6)[1:], rng.normal(size=(5, 6))])
        yield Frame(time, rng.integers(0, 256, (48, 64, 3), np.uint8), depth, camera, room.camera_pose(time), imu)


def record(folder, frames):
    with SequenceWriter(folder) as writer:
        for frame in frames:
            writer.write(frame)


@pytest.mark.parametrize(("far", "quantum"), [(5.0, 1 / 5000), (3.33333, 1 / 5000), (30.0, 1 / 2184)])
def test_round_trip(tmp_path, far, quantum):
    record(tmp_path / "sequence", episode(far))
    for written, read in zip(episode(far), open_sequence(tmp_path / "sequence"), strict=True):
        assert (read.time, read.camera) == (written.time, written.camera)
        np.testing.assert_array_equal(read.colour, written.colour)
        np.testing.assert_array_equal(read.imu, written.imu)
        np.testing.assert_allclose(read.depth, written.depth, rtol=0, atol=quantum)
        np.testing.assert_allclose(read.T_world_camera.matrix, written.T_world_camera.matrix, atol=1e-12)


def test_a_stride_keeps_every_imu_sample(tmp_path):
    record(tmp_path, episode())
    samples = [frame.imu for frame in open_sequence(tmp_path, SequenceConfig(stride=3))]
    np.testing.assert_array_equal(np.vstack(samples), np.vstack([frame.imu for frame in episode()]))


def test_a_rig_without_colour_or_imu(tmp_path):
    record(tmp_path, (replace(frame, colour=None, imu=np.zeros((0, 7))) for frame in episode(count=2)))
    assert [(frame.colour, frame.imu.shape) for frame in open_sequence(tmp_path)] == [(None, (0, 7))] * 2


def test_what_is_written_so_far_can_be_read(tmp_path):
    with SequenceWriter(tmp_path) as writer:
        for count, frame in enumerate(episode(count=2), 1):
            writer.write(frame)
            assert len(list(open_sequence(tmp_path))) == count


def test_the_recorded_range_cannot_be_stretched(tmp_path):
    record(tmp_path, episode(count=1))
    with pytest.raises(InputError, match=r"no depth beyond 5 m; --set sequence\.far="):
        open_sequence(tmp_path, SequenceConfig(far=8))


def test_recordings_are_not_mixed(tmp_path):
    with pytest.raises(ValueError, match="time order"):
        record(tmp_path, [*episode(), *episode()])
    with pytest.raises(InputError, match="not empty"):
        record(tmp_path, episode())
