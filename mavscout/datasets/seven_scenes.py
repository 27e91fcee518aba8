"""7-Scenes: `frame-N.color.png`, `frame-N.depth.png` and `frame-N.pose.txt`. Its world has no known vertical."""

from pathlib import Path

from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.images import COLOUR_SUFFIX, decode_colour, decode_depth, numbered_stream
from mavscout.datasets.poses import pose_files
from mavscout.datasets.source import Calibration, Lens, Source

_DEPTH_LENS = Lens(585.0, 585.0, 320.0, 240.0, (640, 480))
_COLOUR_LENS = Lens(525.0, 525.0, 320.0, 240.0, (640, 480))
"""The Kinect's nominal one: the publisher says that colour is not registered, and gives no calibration for it."""


def matches(path: Path) -> bool:
    return any(path.glob("frame-*.depth.p[ng][gm]")) or any(path.glob("frame-*.pose.txt"))


def read(folder: Path, config: SequenceConfig) -> Source:
    lens = _stated_lens(folder) or _DEPTH_LENS
    is_kinect = (config.intrinsics or lens[:4]) == _DEPTH_LENS[:4]
    return numbered_frames(folder, Calibration(lens, 1000.0, _COLOUR_LENS if is_kinect else None, no_depth=65535))


def numbered_frames(folder: Path, calibration: Calibration) -> Source:
    """The files of this layout, whichever camera took them."""
    depth_suffix = "png" if any(folder.glob("frame-*.depth.png")) else "pgm"
    depth = numbered_stream(folder, rf"frame-(\d+)\.depth\.{depth_suffix}", decode_depth)
    colour = numbered_stream(folder, rf"frame-(\d+)\.color{COLOUR_SUFFIX}", decode_colour)
    return Source(folder, depth, colour, calibration, pose_files(folder, r"frame-(\d+)\.pose\.txt"))


def _stated_lens(folder: Path) -> Lens | None:
    """3DMatch keeps other cameras' recordings in this layout, with their intrinsics in or beside the sequence."""
    name = "camera-intrinsics.txt"
    return Lens.from_file(folder / name, 3) or Lens.from_file(folder.resolve().parent / name, 3)
