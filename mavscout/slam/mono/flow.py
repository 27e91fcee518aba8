"""Optical flow, and the matches that it gives between two keyframes."""

from typing import Protocol

import cv2
import numpy as np

from mavscout.slam.mono.patches import CELL, Matches, lucas_kanade, mahalanobis, smoothed

_FORWARD_BACKWARD = 6.0
"""A match keeps half its weight if the flow back misses its pixel by this many of the match's standard deviations."""

_SHIFT_STEP = 3
"""`common_shift` searches in steps of this many pixels, up to an eighth of the image."""
_MIN_CORRELATION = 0.72
"""Consecutive frames nearly always pass 0.85, and unrelated ones nearly never 0.7."""


class Flow(Protocol):
    """A method of dense optical flow."""

    def flow(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """(height, width, 2) float32: how far each pixel moves from one grey image to another."""


class DisFlow:
    """OpenCV's dense inverse search."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(1)

    def flow(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self._search.calc(source, target, None)  # type: ignore[call-overload]


def warped(image: np.ndarray, flow: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """What each pixel finds in `image` by following `flow`."""
    method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, flow, None, method, borderMode=border)  # type: ignore[call-overload]


def is_continuous(flow: np.ndarray, source: np.ndarray, target: np.ndarray) -> bool:
    """Whether following the flow makes the two images alike in their detail. It does not across a cut."""
    details = []
    for image in (source, warped(target, flow)):
        small = cv2.resize(image, (96, 72), interpolation=cv2.INTER_AREA)[6:-6, 8:-8].astype(float)
        details.append((small - cv2.blur(small, (9, 9))).ravel())
    return bool(details[0] @ details[1] > _MIN_CORRELATION * np.linalg.norm(details[0]) * np.linalg.norm(details[1]))


def common_shift(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The one shift across and down that best fits the weighted parts of two images (pixels)."""
    details = []
    for image in (source, target):
        small = cv2.resize(image, None, fx=1 / _SHIFT_STEP, fy=1 / _SHIFT_STEP, interpolation=cv2.INTER_AREA)
        details.append(np.tanh((small - cv2.blur(small, (5, 5))) / 4))
    reach = max(details[0].shape) // 8
    template = details[0] * cv2.resize(weights.astype(np.float32), details[0].shape[::-1])
    scores = cv2.matchTemplate(np.pad(details[1], reach), template, cv2.TM_CCORR)
    return _SHIFT_STEP * (np.array(cv2.minMaxLoc(scores)[3], float) - reach)


def interpolate(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """An image's values at (n, 2) columns and rows. Past its edge, and at NaN, they are those of the edge."""
    places = cv2.patchNaNs(pixels[None, :, :2].astype(np.float32))
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]  # type: ignore


def upsample_cells(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From a value for each cell to one for each pixel."""
    image = cv2.resize(cells.astype(np.float32), None, fx=CELL, fy=CELL)
    return cv2.copyMakeBorder(image, 0, shape[0] - len(image), 0, shape[1] - image.shape[1], cv2.BORDER_REPLICATE)


def match_both_ways(
    method: Flow, images: list[np.ndarray], pixels: list[np.ndarray], priors: list[np.ndarray], masks: list[np.ndarray]
) -> tuple[Matches, Matches]:
    """The matches of each of two grey images' (n, 2) pixels in the other.

    Each image has a (rows, columns, 2) prior flow, and an (n,) mask from 0 to 1 of the cells that are to be matched.
    """
    dense_masks = [upsample_cells(masks[i].reshape(priors[i].shape[:2]), images[i].shape) for i in (0, 1)]

    def flow_from(i: int) -> np.ndarray:
        """Warp the other image by the prior, and find the flow that remains. Masked pixels keep the prior."""
        prior = upsample_cells(priors[i], images[i].shape)
        shown = dense_masks[i] * warped(dense_masks[1 - i], prior, cv2.BORDER_CONSTANT)
        rest = method.flow(images[i], cv2.blendLinear(warped(images[1 - i], prior), images[i], shown, 1 - shown))
        return rest + warped(prior, rest)

    def matches_from(i: int) -> Matches:
        starts = pixels[i] + interpolate(flows[i], pixels[i])
        matches = lucas_kanade(smooth[i], smooth[1 - i], pixels[i], starts, priors[i])
        round_trip = np.nan_to_num(mahalanobis(matches, pixels[i] - interpolate(flows[1 - i], matches)))
        unmasked = masks[i] * interpolate(dense_masks[1 - i], matches)
        matches[:, 2:] *= (unmasked / (1 + (round_trip / _FORWARD_BACKWARD) ** 4))[:, None]
        return matches

    flows = flow_from(0), flow_from(1)
    smooth = [smoothed(image) for image in images]
    return matches_from(0), matches_from(1)
