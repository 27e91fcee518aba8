"""A ScanNet scan as its SensReader exports it: `color/`, `depth/`, `pose/` and `intrinsic/`. Z is up.

Colour is larger than depth but taken from the same place, and a pose is -inf where tracking was lost.
"""

from pathlib import Path

from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.images import COLOUR_SUFFIX, decode_colour, decode_depth, numbered_stream
from mavscout.datasets.poses import pose_files
from mavscout.datasets.source import Calibration, Lens, Source

_MILLIMETRES = 1000.0


def matches(path: Path) -> bool:
    return (path / "depth").is_dir() and ((path / "pose").is_dir() or (path / "intrinsic").is_dir())


def read(folder: Path, config: SequenceConfig) -> Source:
    depth = numbered_stream(folder / "depth", r"(\d+)\.(?:png|pgm)", decode_depth)
    colour = numbered_stream(folder / "color", rf"(\d+){COLOUR_SUFFIX}", decode_colour)
    depth_lens = Lens.from_file(folder / "intrinsic" / "intrinsic_depth.txt", 4)
    colour_lens = Lens.from_file(folder / "intrinsic" / "intrinsic_color.txt", 4)
    # Many home-made recordings have the same three folders, so only ScanNet's own intrinsics vouch for the scale.
    calibration = Calibration(depth_lens, _MILLIMETRES if depth_lens else None, colour_lens)
    return Source(folder, depth, colour, calibration, pose_files(folder / "pose", r"(\d+)\.txt"))
