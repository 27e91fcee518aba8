"""The lens that a `CameraInfo` message describes."""

from typing import Any

from mavscout.core.errors import InputError
from mavscout.datasets.source import Lens

_OPENCV_MODELS = (
    "plumb_bob",
    "rational_polynomial",
    "Brown Conrady",
    "Modified Brown Conrady",
    "Inverse Brown Conrady",
)
"""The last three are the RealSense SDK's. Despite the name, it projects with the inverse one's coefficients forwards
too. Two of them apply the tangential terms after the radial ones, which moves a pixel by far less than its width."""


def lens_of(info: Any, rectified: bool, image_size: tuple[int, int] | None, where: str) -> Lens | None:
    """The lens of the published images, or None for a camera that was never calibrated, whose matrices are zero."""
    d, k, p = (info.D, info.K, info.P) if hasattr(info, "K") else (info.d, info.k, info.p)
    if not k[0]:
        return None
    distortion = () if rectified or not d.any() else tuple(d.tolist())
    if distortion and (info.distortion_model not in _OPENCV_MODELS or len(distortion) not in (4, 5, 8, 12, 14)):
        model = f"{info.distortion_model!r} with {len(distortion)} coefficients"
        raise InputError(f"{where}: the distortion model {model} cannot be undone; use rectified images")
    matrix = p.reshape(3, 4) if rectified and p[0] else k.reshape(3, 3)
    lens = Lens.from_matrix(matrix, where)._replace(size=(info.width, info.height), distortion=distortion)
    # Some drivers report their binning, yet give the calibration of the binned image.
    return lens if lens.size == image_size else _cropped_and_binned(lens, info)


def _cropped_and_binned(lens: Lens, info: Any) -> Lens:
    """The calibration is of the whole sensor. As in ROS's image_geometry, zeros mean no binning and no region."""
    across = info.binning_x or 1
    down = info.binning_y or 1
    return lens._replace(
        fx=lens.fx / across,
        fy=lens.fy / down,
        cx=(lens.cx - info.roi.x_offset) / across,
        cy=(lens.cy - info.roi.y_offset) / down,
        size=((info.roi.width or info.width) // across, (info.roi.height or info.height) // down),
    )
