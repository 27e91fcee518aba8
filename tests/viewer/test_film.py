import cv2
import numpy as np
import pytest
from PIL import Image

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.core.pictures import FOUND
from mavscout.viewer.film import Film
from mavscout.viewer.video import writer as writing
from mavscout.viewer.video.writer import VideoWriter


def pictures_in(path):
    if path.suffix.lower() in (".gif", ".webp"):
        with Image.open(path) as image:
            return [image.seek(index) or np.asarray(image.convert("RGB")) for index in range(image.n_frames)]
    video = cv2.VideoCapture(str(path))
    return [video.retrieve()[1][..., ::-1] for _ in iter(video.grab, False)]


def test_a_film_shows_the_map_grow_and_leaves_the_flight_as_it_was(settings, unwatched, tmp_path):
    with Film(path := tmp_path / "new" / "vol d'essai.mp4") as film:
        folder, _ = runs.run(RunConfig.parse(settings), tmp_path / "run", watch=film)
    assert (folder / "trajectory.tum").read_bytes() == (unwatched / "trajectory.tum").read_bytes()
    pictures = pictures_in(path)
    assert (len(pictures), pictures[0].shape) == (36 + 30, (720, 1280, 3))
    first, last = (picture[72:, 130:960].astype(int) for picture in (pictures[0], pictures[-1]))
    assert (last.min(2) > 60).sum() > 1.5 * (first.min(2) > 60).sum() > 10_000
    assert (np.abs(first - FOUND).max(2) < 30).sum() == 0 < (np.abs(last - FOUND).max(2) < 30).sum()


@pytest.mark.parametrize(("name", "count"), [("a.webm", 42), ("a.GIF", 4), ("a.webp", 4)])
def test_each_kind_of_file_reads_back_and_a_long_animation_is_thinned(tmp_path, monkeypatch, name, count):
    monkeypatch.setattr(writing, "_MAX_PICTURES", 6)
    writer, red = VideoWriter(tmp_path / name), 0
    while red < 240:
        writer.add(np.full((32, 64, 3), (red, 0, 90), np.uint8))
        red += 20 * writer.stride
    writer.finish(np.full((32, 64, 3), (255, 0, 90), np.uint8))
    pictures = pictures_in(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert len(pictures) == count
    np.testing.assert_allclose([pictures[0][0, 0], pictures[-1][0, 0]], [(0, 0, 90), (255, 0, 90)], atol=10)


def test_an_earlier_video_survives_all_but_a_finished_forced_one(tmp_path):
    (path := tmp_path / "a.mp4").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        VideoWriter(path)
    writer = VideoWriter(path, force=True)
    writer.add(np.zeros((32, 64, 3), np.uint8))
    writer.discard()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.gif", "a.webp"])
def test_a_video_that_the_disk_cuts_short_replaces_nothing(tmp_path, full_disk, name):
    (path := tmp_path / name).write_text("mine")
    writer, pictures = (
        VideoWriter(path, force=True),
        np.random.default_rng(0).integers(0, 256, (8, 48, 64, 3), np.uint8),
    )
    with pytest.raises((InputError, OSError), match="not saved"), full_disk(4000):
        for picture in pictures:
            writer.add(picture)
        writer.finish(pictures[0])
    writer.discard()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("kind", ["mp4", "webm", "gif", "webp"])
def test_force_replaces_a_flights_video_and_no_other(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(writing, "RATE", 2)
    for name, shape in ("flight", (720, 1280, 3)), ("holiday", (480, 640, 3)):
        writer = VideoWriter(tmp_path / f"{name}.{kind}")
        writer.add(np.zeros(shape, np.uint8))
        writer.finish(np.full(shape, 99, np.uint8))
    (tmp_path / f"link.{kind}").symlink_to(f"flight.{kind}")
    Film(tmp_path / f"flight.{kind}", force=True)
    for name in "holiday", "link":
        with pytest.raises(InputError, match="not an earlier flight's video"):
            Film(tmp_path / f"{name}.{kind}", force=True)
