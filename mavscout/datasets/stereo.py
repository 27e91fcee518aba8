"""Depth from a stereo pair, by OpenCV's semi-global matching."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets.images import Image, Loader, SizeError, Stream
from mavscout.datasets.source import Lens

_DISPARITIES, _BLOCK = 128, 5
"""Pixels."""
_LEAST_DISPARITY = 1.0
"""A match at less is as likely a blank wall as something far away, and must not clear the space before it."""
_LEAST_TEXTURE = 1.0
"""The mean change of grey from pixel to pixel, below which the matcher only guesses."""


class CameraStream(NamedTuple):
    """One camera of a stereo pair."""

    images: Stream
    lens: Lens


def rectified(left: CameraStream, right: CameraStream, T_right_left: Pose) -> tuple[CameraStream, CameraStream, Pose]:
    """Both as pinhole cameras whose rows line up, and the new left camera's pose in the old one."""
    assert left.lens.size is not None
    old = [part for camera in (left, right) for part in (camera.lens.matrix, np.array(camera.lens.distortion))]
    *turns, first, second = cv2.stereoRectify(
        old[0], old[1], old[2], old[3], left.lens.size, T_right_left.rotation, T_right_left.position[:, None], alpha=0
    )[:4]
    lens = Lens.from_matrix(first, "the rectified pair")

    def rectify(camera: CameraStream, turn: np.ndarray, projection: np.ndarray) -> CameraStream:
        lookup = cv2.initUndistortRectifyMap(
            camera.lens.matrix, np.array(camera.lens.distortion), turn, projection, left.lens.size or (), cv2.CV_32FC1
        )

        def load(original: Loader) -> Image:
            image = original()
            if image.size != camera.lens.size:
                raise SizeError(f"{image.name} is {image.size}, but its calibration is for {camera.lens.size}")
            return image._replace(pixels=cv2.remap(image.pixels, *lookup, cv2.INTER_LINEAR))

        def read(indices: Iterable[int]) -> Generator[Loader]:
            return (partial(load, original) for original in camera.images.read(indices))

        return CameraStream(Stream(camera.images.times, read), lens)

    return rectify(left, turns[0], first), rectify(right, turns[1], second), Pose(turns[0].T)


def depth_stream(left: CameraStream, right: Stream, baseline: float, where: object) -> Stream:
    """In metres, at each time that both cameras of a rectified pair have."""
    times, on_left, on_right = np.intersect1d(left.images.times, right.times, return_indices=True)
    if not len(times):
        raise InputError(f"{where}: the left and right cameras have no image at the same time")
    if not baseline > 0:
        raise InputError(f"{where}: the calibration does not put the right camera to the right of the left one")

    def load(load_left: Loader, load_right: Loader) -> Image:
        one, other = load_left(), load_right()
        if one.size != other.size:
            raise SizeError(f"{one.name} and {other.name} are a stereo pair, but differ in size")
        return one._replace(pixels=left.lens.fx * baseline / _disparity(one.pixels, other.pixels))

    def read(indices: Iterable[int]) -> Generator[Loader]:
        rows = list(indices)
        with closing(left.images.read(on_left[rows])) as lefts, closing(right.read(on_right[rows])) as rights:
            for pair in zip(lefts, rights, strict=True):
                yield partial(load, *pair)

    return Stream(times, read)


def _disparity(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """NaN where there is no sure match. Both are padded, or the matcher would leave the left margin empty."""
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (left, right)]
    padded = [np.pad(grey, ((0, 0), (_DISPARITIES, 0)), "edge") for grey in greys]
    matcher = cv2.StereoSGBM.create(
        0, _DISPARITIES, _BLOCK, P1=8 * _BLOCK**2, P2=32 * _BLOCK**2, disp12MaxDiff=1, uniquenessRatio=10,
        speckleWindowSize=150, speckleRange=1, mode=cv2.STEREO_SGBM_MODE_SGBM,
    )  # fmt: skip
    disparity = matcher.compute(padded[0], padded[1])[:, _DISPARITIES:].astype(np.float32) / 16
    texture = cv2.blur(np.abs(np.gradient(greys[0].astype(np.float32), axis=1)), (3 * _BLOCK,) * 2)
    sure = (disparity >= _LEAST_DISPARITY) & (disparity < np.arange(left.shape[1])) & (texture >= _LEAST_TEXTURE)
    return np.where(sure, disparity, np.float32(np.nan))
