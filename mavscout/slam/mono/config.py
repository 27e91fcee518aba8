"""The parameters of `--poses mono`."""

import math
from typing import Literal

from pydantic import Field

from mavscout.core.config import Config


class MonoConfig(Config):
    """SLAM from a plain video."""

    pixels: int = Field(384 * 288, ge=128 * 96, le=1280 * 960)
    """Larger images are shrunk to about this many pixels."""
    horizontal_fov: float = Field(math.radians(65), ge=0.2, le=2.4)
    """Across the image's longer side (rad): where the focal length starts, if it is not known."""
    keyframe_flow: float = Field(0.09, ge=0.01, le=0.2)
    """A frame is a keyframe once the flow since the last adds up to this share of the image's diagonal."""
    window: int = Field(6, ge=2, le=50)
    """How many of the latest keyframes are adjusted with each new one."""
    neighbours: int = Field(3, ge=1, le=10)
    """How many of the keyframes just before it a new one is matched with."""
    depth_model: str = "Intel/zoedepth-nyu-kitti"
    """A metric depth network that transformers loads: a name on Hugging Face, or a folder."""
    depth_pixels: int = Field(384 * 288, ge=320 * 256, le=1280 * 960)
    """The size of its input. Below the limit, ZoeDepth sees one flat wall."""
    depth_focal: float | None = Field(0.81, gt=0)
    """Of the camera that it was trained on, over the image's longer side. Its scale is corrected for other lenses."""
    embedding_model: str = "facebook/dinov2-small"
    """Likewise, the vision transformer for dense embeddings."""
    embedding_pixels: int = Field(336 * 252, ge=128 * 96, le=1280 * 960)
    """The size of its input."""
    dimensions: int = Field(64, ge=2, le=1024)
    """Of the embeddings after PCA. The paper keeps 256."""
    embedding_weight: float = Field(0.0, ge=0)
    """Of the embedding term, beside the flow term. It is off, since with DINOv2 it gains nothing."""
    kernel: Literal["adaptive", "huber", "cauchy"] = "adaptive"
    """`adaptive` is Barron's, shaped by each pixel's stability. The others are the same for all pixels."""
    kernel_scale: float = Field(1.5, gt=0)
    """Residuals within this many standard deviations count almost in full."""
    weighting: bool = True
    """Whether unstable pixels also weigh less, under any kernel, and are hidden from the flow."""
    rigidity: bool = True
    """Whether stability also falls where the flow of like-looking pixels does not fit the camera's motion."""
    movable: tuple[str, ...] = ("person", "clothes", "shirt", "trousers", "human face", "dog", "cat")
    """What `perception.model` takes for one of these is distrusted from the start. `[]` leaves it all to stability."""
    least_stability: float = Field(0.45, ge=0, le=1)
    """Pixels that are less stable than this stay out of the map."""
