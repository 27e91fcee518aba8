"""Videos as phones and editors write them, and folders of images."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.datasets import SequenceConfig, open_sequence, open_video
from tests.datasets.video_files import copy_from, packets_of, write_video


def pictures(count, width=160, height=96):
    """Noise that moves, with a red corner at the top left."""
    noise = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8), (0, 0), 1)
    frames = np.array([np.roll(noise, 3 * index, 1) for index in range(count)])
    frames[:, :24, :24] = (255, 0, 0)
    return frames


def is_upright(frame):
    return np.abs(frame.colour[4:8, 4:8].astype(int) - (255, 0, 0)).max() < 30


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_phones_rotation_is_undone(tmp_path, degrees):
    video = open_video(
        write_video(tmp_path / "IMG_0001.MOV", np.rot90(pictures(3), -degrees // 90, (1, 2)), degrees=degrees)
    )
    assert (video.name, video.size, len(video)) == ("IMG_0001", (160, 96), 3)
    assert [(frame.colour.shape, is_upright(frame)) for frame in video] == [((96, 160, 3), True)] * 3


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx265"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "mjpeg"),
        ("a.avi", "libx264"),
        ("a.mts", "libx264"),
    ],
)
def test_times_run_from_zero_in_each_format(tmp_path, name, codec):
    frames = list(open_video(write_video(tmp_path / name, pictures(12), codec=codec)))
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(12) / 10, atol=1e-3)
    assert all(map(is_upright, frames))


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = [0, 0.033, 0.07, 0.2, 0.21, 0.9, 1.0]
    video = open_video(write_video(tmp_path / "a.mp4", pictures(7), times=times))
    np.testing.assert_allclose([frame.time for frame in video], times, atol=1e-3)


def test_wide_pixels_are_made_square(tmp_path):
    assert open_video(write_video(tmp_path / "a.mp4", pictures(2), stretch=Fraction(3, 2))).size == (240, 96)


def test_images_shrink_with_their_given_intrinsics_and_a_part_can_be_taken(tmp_path):
    path = write_video(tmp_path / "a.mp4", pictures(12, 320, 192))
    config = SequenceConfig(intrinsics=(300, 300, 159.5, 95.5), stride=2, start=0.15, end=0.75)
    frames = list(open_video(path, config, pixels=160 * 96))
    np.testing.assert_allclose([frame.time for frame in frames], [0.2, 0.4, 0.6])
    assert frames[0].colour.shape == (96, 160, 3)
    assert (frames[0].camera.fx, frames[0].camera.cx, frames[0].camera.cy) == (150, 79.5, 47.5)
    with pytest.raises(InputError, match="320x192 as shown"):
        open_video(path, SequenceConfig(intrinsics=(300, 300, 95.5, 159.5)))


def assert_among(frames, whole):
    """Each is one of the undamaged video's frames, pixel for pixel."""
    originals = {frame.colour.tobytes() for frame in whole}
    assert all(frame.colour.tobytes() in originals for frame in frames)


@pytest.mark.parametrize(
    ("name", "harm"),
    [*((name, "cut off") for name in ("streamed.mp4", "a.mkv", "a.avi", "a.ts")), ("a.mp4", "packet")],
)
def test_a_videos_damaged_frames_are_left_out_and_counted(tmp_path, capfd, name, harm):
    path = write_video(tmp_path / name, pictures(60), index_first=name.startswith("streamed"), x264="keyint=10")
    whole = list(open_video(path))
    data = path.read_bytes()
    if harm == "cut off":
        path.write_bytes(data[: len(data) * 3 // 5])
    else:
        path.write_bytes(data.replace(packet := packets_of(path)[25], b"\xa5" * len(packet)))
    frames = list(video := open_video(path))
    assert_among(frames, whole)
    assert 20 <= len(frames) < 60
    if name != "a.ts":  # which states no length
        assert len(frames) + video.skipped.total() == pytest.approx(60, abs=5)
    assert not capfd.readouterr().err


def test_a_video_that_has_lost_its_index_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mp4", pictures(20))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="is cut off"):
        open_video(path)


@pytest.mark.parametrize(("name", "start"), [("cut.ts", 4), ("cut.mkv", 4), ("cut.mp4", "keyframe")])
@pytest.mark.parametrize("open_gop", [0, 1])
def test_a_stream_that_was_cut_begins_at_its_next_keyframe(tmp_path, name, start, open_gop):
    x264 = f"keyint=12:scenecut=0:bframes=3:b-adapt=0:open-gop={open_gop}:repeat-headers=1"
    source = write_video(tmp_path / f"whole{name[3:]}", pictures(36), x264=x264)
    frames = list(video := open_video(copy_from(source, tmp_path / name, start)))
    assert (len(frames), video.skipped) == (24, {})
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(24) / 10, atol=1e-3)
    assert_among(frames, open_video(source))


def test_a_folders_damaged_image_is_left_out(tmp_path):
    for number, picture in enumerate(pictures(3)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    (tmp_path / "0.png").write_bytes(b"")
    assert len(list(video := open_video(tmp_path))) == 2
    assert video.skipped == {"damaged image": 1}


@pytest.mark.parametrize("text", ["", "not a video", "ffconcat version 1.0\nfile real.mp4\n"])
def test_text_is_not_a_video_even_if_it_names_one(tmp_path, text):
    write_video(tmp_path / "real.mp4", pictures(2))
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / "a.mp4")


def test_a_folder_is_read_in_natural_order_and_turned_by_exif(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    for number, picture in zip((9, 10, 100), pictures(3), strict=True):
        picture[50:] = 2 * number
        Image.fromarray(np.rot90(picture)).save(tmp_path / f"Bild {number}.JPG", exif=turned)
    (tmp_path / "._Bild 9.JPG").write_bytes(b"\0\5")
    frames = list(open_video(tmp_path))
    np.testing.assert_allclose([frame.colour[-1, -1, 0] for frame in frames], [18, 20, 200], atol=1)
    assert all(map(is_upright, frames))
    with pytest.raises(InputError, match="add --poses mono"):
        open_sequence(tmp_path)
    Image.fromarray(pictures(1)[0, :80]).save(tmp_path / "Bild 101.png")
    with pytest.raises(InputError, match="changes from 160x96 to 160x80"):
        list(open_video(tmp_path))


@pytest.mark.parametrize("focal", [0.8, 1e12])
def test_a_focal_length_that_is_not_in_pixels_is_refused(tmp_path, focal):
    with pytest.raises(InputError, match="in pixels"):
        open_video(write_video(tmp_path / "a.mp4", pictures(2)), SequenceConfig(intrinsics=(focal, focal, 80, 48)))


def test_a_folder_as_a_desktop_leaves_it(tmp_path):
    (folder := tmp_path / "Küche [neu] 部屋").mkdir()
    for index, name in enumerate(["é.jpg", "é (2).webp", "é (3).TIF", "é (10).bmp"]):
        Image.fromarray(np.full((96, 128, 3), 50 * index, np.uint8)).save(folder / name)
    (folder / "old.jpg").mkdir()
    (folder / "é.HEIC").touch()
    assert [frame.colour.mean() for frame in open_video(folder)] == pytest.approx([0, 50, 100, 150], abs=2)
    (folder / "é (4).HEIC").touch()
    with pytest.raises(InputError, match=r"é \(4\) is a HEIC image"):
        open_video(folder)


def test_a_recording_gives_its_depth_and_lens_unless_told_not_to(data):
    folder = data / "sequences" / "rgbd_dataset_freiburg1_rpy"
    whole = next(iter(open_video(folder, pixels=320 * 240)))
    assert (whole.depth.shape, whole.camera.fx) == ((240, 320), pytest.approx(517.3 / 2))
    bare, loose = open_video(folder, SequenceConfig(colour_only=True)), open_video(folder / "rgb")
    assert next(iter(bare))[2:] == (None, None)
    assert loose.first == bare.first > 1e9
    assert len(bare.poses_at([bare.first + 1])) == 1
