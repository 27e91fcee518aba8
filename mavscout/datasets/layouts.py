"""Telling the layouts apart."""

from pathlib import Path
from typing import Protocol

from mavscout.core.errors import InputError
from mavscout.datasets import bags, euroc, kitti, replica, scannet, sens, seven_scenes, tum
from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.images import decode_colour
from mavscout.datasets.monocular import VideoSource, folder_images, is_video
from mavscout.datasets.recording import Recording
from mavscout.datasets.source import Source
from mavscout.datasets.text import reading
from mavscout.datasets.unposed import UnposedSequence
from mavscout.datasets.video import VideoFile


class Layout(Protocol):
    """A module that reads one layout."""

    def matches(self, path: Path, /) -> bool: ...

    def read(self, path: Path, config: SequenceConfig, /) -> Source: ...


LAYOUTS: dict[str, Layout] = {
    "TUM RGB-D": tum,
    "Replica": replica,
    "ScanNet": scannet,
    "SensReader": sens,
    "7-Scenes": seven_scenes,
    "SemanticKITTI": kitti,
    "EuRoC": euroc,
    "ROS bag": bags,
}


def open_sequence(path: Path | str, config: SequenceConfig | None = None, posed: bool = True) -> Recording:
    """A recording's frames. Its poses are read here, and checked. Unless `posed`, it need have none."""
    path = Path(path)
    config = config or SequenceConfig()
    with reading(path):
        layout = _detect(path)
        return Recording(LAYOUTS[layout].read(path, config), config, layout, posed)


def open_footage(path: Path | str, config: SequenceConfig | None = None) -> UnposedSequence:
    """A recording's images, whether or not it has poses."""
    path = Path(path)
    config = config or SequenceConfig()
    with reading(path):
        return UnposedSequence(LAYOUTS[_detect(path)].read(path, config), config)


def open_video(path: Path | str, config: SequenceConfig | None = None, pixels: int = 640 * 480) -> VideoSource:
    """The colour images of a video, a folder or a recording, shrunk to about so many pixels."""
    path = Path(path)
    config = config or SequenceConfig()
    with reading(path):
        if is_video(path):
            return VideoSource(path, "video", VideoFile(path), config, pixels)
        if not _layout_of(path) and len((files := folder_images(path)).times):
            return VideoSource(path, "images", files, config, pixels)
        layout = _detect(path)
        if layout == "TUM RGB-D" and not (path / tum.DEPTH_LIST).exists():
            return VideoSource(path, layout, tum.listed(path / tum.COLOUR_LIST, decode_colour), config, pixels)
        if layout in ("7-Scenes", "SensReader") and not any(path.glob("*.depth.*")):
            return VideoSource(path, layout, folder_images(path), config, pixels)
        source = LAYOUTS[layout].read(path, config)
        if not len(source.colour.times):
            raise InputError(f"{path} has no colour images")
        images = source.colour if config.colour_only else UnposedSequence(source, config)
        return VideoSource(path, layout, images, config, pixels, source.poses)


def _detect(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if layout := _layout_of(path):
        return layout
    inner = [child.name for child in sorted(path.iterdir()) if _layout_of(child)] if path.is_dir() else []
    if inner:
        raise InputError(f"{path} is not a sequence itself; name one inside it: {', '.join(inner[:8])}")
    if is_video(path) or len(folder_images(path).times):
        raise InputError(f"{path} has only colour images, without depth or poses; add --poses mono")
    raise InputError(f"{path} is not a recording in a known layout: {', '.join(LAYOUTS)}; nor a video or images")


def _layout_of(path: Path) -> str | None:
    return next((name for name, layout in LAYOUTS.items() if layout.matches(path)), None)
