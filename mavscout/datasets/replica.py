"""Replica as rendered for NICE-SLAM: `results/` holds the images and `traj.txt` a matrix for each. Z is up."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.images import COLOUR_SUFFIX, decode_colour, decode_depth, frame_times, numbered_stream
from mavscout.datasets.poses import per_frame, read_pose_lines
from mavscout.datasets.source import Calibration, Lens, Source
from mavscout.datasets.text import read_json


class _Camera(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    w: PositiveInt
    h: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    scale: PositiveFloat


class _Parameters(BaseModel):
    camera: _Camera


def matches(path: Path) -> bool:
    return any(path.glob("results/depth*.png")) or any(path.glob("results/frame*.jpg"))


def read(folder: Path, config: SequenceConfig) -> Source:
    def poses(times: np.ndarray) -> np.ndarray:
        lines = read_pose_lines(folder / "traj.txt", rows=4)
        return per_frame(frame_times(range(len(lines))), lines)(times)

    depth = numbered_stream(folder / "results", r"depth(\d+)\.png", decode_depth)
    colour = numbered_stream(folder / "results", rf"frame(\d+){COLOUR_SUFFIX}", decode_colour)
    return Source(folder, depth, colour, _calibration(folder), poses)


def _calibration(folder: Path) -> Calibration:
    """The download has one `cam_params.json` beside all its scenes."""
    for path in (folder / "cam_params.json", folder.resolve().parent / "cam_params.json"):
        if path.exists():
            camera = read_json(path, _Parameters).camera
            return Calibration(Lens(camera.fx, camera.fy, camera.cx, camera.cy, (camera.w, camera.h)), camera.scale)
    return Calibration(None, None)
