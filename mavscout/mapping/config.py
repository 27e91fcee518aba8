"""The map's parameters."""

from pydantic import Field

from mavscout.core.config import Config


class Thickness(Config):
    """A length that grows with the measured depth, between two bounds."""

    slope: float = Field(ge=0, le=1)
    """Metres for each metre of depth."""
    least: float = Field(gt=0, le=32)
    """Voxels."""
    most: float = Field(gt=0, le=32)
    """Voxels."""


class MapConfig(Config):
    voxel: float = Field(0.05, ge=0.01, le=1)
    """A voxel's side (m)."""
    sigma: Thickness = Thickness(slope=0.007, least=0.5, most=6)
    """The sensor model's spread: a sample runs from free to undecided over three of these before the surface."""
    tau: Thickness = Thickness(slope=0.018, least=1.25, most=16)
    """How far behind the surface a sample still says occupied."""
    max_weight: int = Field(20, ge=1, le=254)
    """The cap on a voxel's count of samples, which sets how fast it follows a change."""
    submap_overlap: float = Field(0.15, ge=0, le=1)
    """A new submap starts when it holds less than this share of what the camera sees..."""
    submap_keyframes: int = Field(20, ge=1)
    """...or after this many keyframes..."""
    submap_frames: int = Field(30, ge=1)
    """...once it has this many frames."""
