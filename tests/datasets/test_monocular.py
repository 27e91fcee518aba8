"""Videos as phones and editors write them, and folders of images."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.datasets import SequenceConfig, open_sequence, open_video
from tests.datasets.video_files import write_video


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


@pytest.mark.parametrize("name", ["a.mp4", "streamed.mp4", "a.mkv", "a.avi"])
@pytest.mark.parametrize("harm", ["cut off", "overwritten"])
def test_a_damaged_video_is_refused(tmp_path, capfd, name, harm):
    path = write_video(tmp_path / name, pictures(60), index_first=name.startswith("streamed"))
    data = path.read_bytes()
    half = len(data) * 3 // 5
    path.write_bytes(data[:half] if harm == "cut off" else data[:half] + b"\xa5" * 2000 + data[half + 2000 :])
    with pytest.raises(InputError, match="damaged"):
        list(open_video(path))
    assert not capfd.readouterr().err


def test_the_part_before_the_damage_opens_as_the_message_says(tmp_path):
    path = write_video(tmp_path / "a.mp4", pictures(60), index_first=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match=r"sequence\.end=") as error:
        list(open_video(path))
    end = float(str(error.value).split("sequence.end=")[1].split()[0])
    assert len(list(open_video(path, SequenceConfig(end=end)))) == round(10 * end) > 20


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
