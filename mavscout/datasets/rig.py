"""From a recording's own images to metric depth and colour as one pinhole camera sees them."""

from dataclasses import replace

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.datasets.config import DEPTH_SCALE_OPTION, INTRINSICS_OPTION, Intrinsics, SequenceConfig, setting
from mavscout.datasets.depth_range import DepthRange
from mavscout.datasets.images import Image, SizeError
from mavscout.datasets.source import Calibration, Lens, Source

Lookup = tuple[np.ndarray, np.ndarray]
"""A column and a row for each pixel."""

_OFF_CENTRE = 0.2
"""A stated principal point farther from the centre than this share of the image belongs to another size of image."""
_SATURATED = 65535
"""What a 16-bit image holds for a depth that is too great for it."""
_HALF_TURN = Pose(np.diag([-1.0, -1, 1]))


class Rig:
    """A depth camera and a colour camera, as one pinhole camera.

    Where the two are apart, depth is moved into the colour camera. Otherwise colour is resampled into the depth
    camera, which needs no depth and loses none.

    A negative fy describes a left-handed camera. Its images are mirrored left to right, and it is turned half way
    round its axis: every point stays where it was, and the images stay upright.
    """

    def __init__(self, source: Source, config: SequenceConfig, depth: Image, colour: Image | None) -> None:
        stated = source.calibration
        depth_lens, self.depth_scale = _essentials(source, config, depth)
        self.depth_camera = Camera(*depth.size, *depth_lens[:4], stated.near, config.far or stated.far)
        """Of the images that `metric_depth` returns. Its fy may be negative."""
        _right_handed(self.depth_camera).check(depth.name, f"give {INTRINSICS_OPTION}, in pixels")
        self._no_depth = stated.no_depth
        self._first_depth = depth
        self._first_colour = colour
        self._inf_clears = True
        self._depth_lookup = _lookup(depth_lens, depth.size, self.depth_camera)
        self._colour_lookup = None
        self._T_depth_colour = stated.T_depth_colour if colour else None
        self._target = self.depth_camera
        if colour is not None:
            lens = _colour_lens(stated, config, depth_lens, depth, colour)
            if self._T_depth_colour is not None:
                self._target = _no_wider(lens, colour.size, self.depth_camera)
                _right_handed(self._target).check(colour.name, f"give {setting('colour_intrinsics')}, in pixels")
            self._colour_lookup = _lookup(lens, colour.size, self._target)
        self.camera = _right_handed(self._target)
        """Of the images that `register` returns."""
        self.T_depth_camera = (self._T_depth_colour or Pose()) @ (_HALF_TURN if self._target.fy < 0 else Pose())

    def limit_range(self, measured: DepthRange) -> None:
        """Keep the depth camera's own +inf from clearing more than the camera can measure."""
        self.camera = replace(self.camera, far=measured.far)
        self._inf_clears = measured.is_measured

    def metric_depth(self, image: Image) -> np.ndarray:
        """The depth camera's undistorted image (m), not yet cut at the range."""
        _check_size(image, self._first_depth)
        metres = image.pixels.astype(np.float32) / np.float32(self.depth_scale)
        if image.pixels.dtype == np.uint16:
            metres[image.pixels == _SATURATED] = np.inf
        metres[(image.pixels <= 0) | (image.pixels == self._no_depth)] = np.nan
        return _resample(metres, self._depth_lookup, cv2.INTER_NEAREST, np.nan)

    def register(self, depth: Image, colour: Image | None) -> tuple[np.ndarray, np.ndarray | None]:
        """A frame's depth and colour, as `camera` sees them."""
        metres = self.metric_depth(depth)
        if not self._inf_clears:
            metres[np.isposinf(metres)] = np.nan
        if self._T_depth_colour is not None:
            metres = reproject(metres, self.depth_camera, self._target, self._T_depth_colour.inverse())
        metres[metres > self.camera.far] = np.inf
        if colour is None or self._first_colour is None:
            return self._mirrored(metres), None
        _check_size(colour, self._first_colour)
        pixels = _resample(colour.pixels, self._colour_lookup, cv2.INTER_LINEAR, 0)
        return self._mirrored(metres), self._mirrored(pixels)

    def _mirrored(self, image: np.ndarray) -> np.ndarray:
        return cv2.flip(image, 1) if self._target.fy < 0 else image


def _right_handed(camera: Camera) -> Camera:
    return camera if camera.fy > 0 else replace(camera, fy=-camera.fy, cx=camera.width - 1 - camera.cx)


def _check_size(image: Image, first: Image) -> None:
    if image.size != first.size:
        raise SizeError(f"{image.name} is {_text(image.size)}, but {first.name} is {_text(first.size)}")


def reproject(depth: np.ndarray, source: Camera, target: Camera, T_target_source: Pose) -> np.ndarray:
    """The depth that `target` would measure. "Nothing within range" is moved as a surface far behind the range."""
    distant = np.float32(1e4)
    points = T_target_source.apply(source.rays * np.minimum(depth, distant)[..., None])
    half_width = target.fx / source.fx / 2
    half_height = abs(target.fy / source.fy) / 2
    moved = np.full((target.height, target.width), np.nan, np.float32)
    _splat(points, target.lens, half_width, half_height, moved)
    moved[moved > distant / 10] = np.inf
    return moved


@kernel
def _splat(points: np.ndarray, lens: np.ndarray, half_width: float, half_height: float, depth: np.ndarray) -> None:
    """Each point covers its pixel's footprint and a quarter more, which closes the cracks on a slanted surface."""
    height, width = depth.shape
    reach_u, reach_v = 1.25 * half_width, 1.25 * half_height
    for x, y, z in points.reshape(-1, 3):
        if z > 1e-3:
            u, v = lens[0] * x / z + lens[2], lens[1] * y / z + lens[3]
            for row in range(max(int(np.ceil(v - reach_v)), 0), min(int(np.floor(v + reach_v)) + 1, height)):
                for column in range(max(int(np.ceil(u - reach_u)), 0), min(int(np.floor(u + reach_u)) + 1, width)):
                    if not depth[row, column] <= z:
                        depth[row, column] = z


def _essentials(source: Source, config: SequenceConfig, depth: Image) -> tuple[Lens, float]:
    lens = _lens(config.intrinsics, source.calibration.depth_lens, depth, INTRINSICS_OPTION)
    scale = config.depth_scale or source.calibration.depth_scale
    if lens is None or scale is None:
        needs = {"its intrinsics": (lens, INTRINSICS_OPTION), "its depth scale": (scale, DEPTH_SCALE_OPTION)}
        missing = {what: option for what, (value, option) in needs.items() if value is None}
        raise InputError(f"{source.path} does not state {' or '.join(missing)}; give {' and '.join(missing.values())}")
    return lens, scale


def _colour_lens(stated: Calibration, config: SequenceConfig, depth_lens: Lens, depth: Image, colour: Image) -> Lens:
    option = setting("colour_intrinsics")
    lens = _lens(config.colour_intrinsics, stated.colour_lens, colour, option)
    if lens is None and (colour.size != depth.size or stated.T_depth_colour is not None):
        found = f"{colour.name} ({_text(colour.size)}) is not registered to the depth images ({_text(depth.size)})"
        raise InputError(f"{found}; give {option}")
    return lens or depth_lens


def _lens(given: Intrinsics | None, stated: Lens | None, image: Image, option: str) -> Lens | None:
    """The lens that the user gives, or else the one that the recording states, if it fits the image."""
    lens = Lens(*given) if given else stated
    if lens is None:
        return None
    found = f"{image.name} is {_text(image.size)}"
    if lens.size and lens.size != image.size:
        stale = f"{found}, but its stated intrinsics are for {_text(lens.size)}"
        raise InputError(f"{stale}; give {option}{_if_resized(lens, image.size)}")
    off_centre = np.abs(np.divide((lens.cx, lens.cy), image.size) - 0.5).max()
    if off_centre > (0.5 if given or lens.size else _OFF_CENTRE):
        raise InputError(f"{found}, which does not fit a principal point at {lens.cx:g}, {lens.cy:g}; give {option}")
    return lens


def _if_resized(lens: Lens, size: tuple[int, int]) -> str:
    """The end of an error: the intrinsics of images of this size, if they are the whole of `lens`'s view."""
    if not (lens.size and all(lens.size)):
        return ""
    camera = resized(Camera(*lens.size, *lens[:4]), size)
    return f", which is {camera.fx:.5g},{camera.fy:.5g},{camera.cx:.5g},{camera.cy:.5g} if they were only resized"


def resized(camera: Camera, size: tuple[int, int]) -> Camera:
    """The camera of the same view in images of this width and height."""
    across, down = size[0] / camera.width, size[1] / camera.height
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return replace(camera, width=size[0], height=size[1], fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy)


def _no_wider(lens: Lens, size: tuple[int, int], limit: Camera) -> Camera:
    """The camera of `lens`, shrunk to `limit`'s width if it is wider, with `limit`'s range."""
    scale = min(1.0, limit.width / size[0])
    cx, cy = (lens.cx + 0.5) * scale - 0.5, (lens.cy + 0.5) * scale - 0.5
    width, height = round(size[0] * scale), round(size[1] * scale)
    return replace(limit, width=width, height=height, fx=lens.fx * scale, fy=lens.fy * scale, cx=cx, cy=cy)


def _lookup(lens: Lens, size: tuple[int, int], camera: Camera) -> Lookup | None:
    """Where each pixel of `camera` lies in an image taken through `lens`, or None if that is the same pixel."""
    wanted = (camera.width, camera.height)
    if (size, lens[:4]) == (wanted, (camera.fx, camera.fy, camera.cx, camera.cy)) and not lens.distortion:
        return None
    old, new = lens.matrix, Lens(*camera.lens).matrix
    return cv2.initUndistortRectifyMap(old, np.array(lens.distortion), np.eye(3), new, wanted, cv2.CV_32FC1)


def _resample(image: np.ndarray, lookup: Lookup | None, method: int, outside: float) -> np.ndarray:
    return image if lookup is None else cv2.remap(image, *lookup, method, borderValue=(outside,) * 3)


def _text(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
