"""The map's parameters."""

from pydantic import Field

from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.perception.evidence import EvidenceConfig

MAX_VOXELS_IN_RANGE = 500


class Sigma(Config):
    slope: float = Field(0.007, ge=0, le=1)
    """The sensor model's spread, as a share of the depth. A sample goes from free to undecided over three spreads."""
    least: float = Field(0.5, gt=0, le=32)
    """Its lower bound (voxels)."""
    most: float = Field(6.0, gt=0, le=32)
    """Its upper bound (voxels)."""


class Tau(Config):
    slope: float = Field(0.018, ge=0, le=1)
    """How far behind the surface a sample still says occupied, as a share of the depth."""
    least: float = Field(1.25, gt=0, le=32)
    """Its lower bound (voxels)."""
    most: float = Field(16.0, gt=0, le=32)
    """Its upper bound (voxels)."""


class MemoryConfig(EvidenceConfig):
    enabled: bool = False
    """Whether to keep CrossMaps' short- and long-term memory beside the segments."""
    cell: float = Field(0.1, ge=0.02, le=5)
    """A cell's side (m)."""
    height: float = Field(1.9, gt=0)
    """What is higher than this above its floor is left out (m)."""
    crops: bool = False
    """Encode each tile apart, as the paper does: 160 passes a keyframe, where pooling needs none."""
    conflict: float = Field(0.15, ge=-1, lt=1)
    """A view whose cosine with a cell is below this counts for less, and a mean this short has no coherence."""
    enough: float = Field(15.0, gt=0)
    """The weight that gives full confidence. The paper has 50, but takes in every frame and not only keyframes."""
    cap: float | None = Field(15.0, gt=0)
    """A cell's greatest weight."""
    half_life: float | None = Field(120.0, gt=0)
    """Of short-term memory (s)."""
    contradiction: float = Field(0.6, ge=-1, le=1)
    """A confident cell whose cosine with its long-term memory is below this replaces that memory."""
    least_confidence: float = Field(0.45, ge=0, le=1)
    """For a cell to enter long-term memory."""
    least_coherence: float = Field(0.35, ge=0, le=1)
    """Likewise."""
    least_sides: int = Field(2, ge=1, le=8)
    """Likewise: from how many of eight directions it was seen."""


class MapConfig(Config):
    voxel: float = Field(0.05, ge=0.01, le=1)
    """A voxel's side (m)."""
    sigma: Sigma = Sigma()
    tau: Tau = Tau()
    max_weight: int = Field(20, ge=1, le=254)
    """The cap on a voxel's count of samples, which sets how fast it follows a change."""
    submap_overlap: float = Field(0.15, ge=0, le=1)
    """A new submap starts when it holds less than this share of what the camera sees..."""
    submap_keyframes: int = Field(20, ge=1)
    """...or after this many keyframes..."""
    submap_frames: int = Field(30, ge=1)
    """...once it has this many frames."""
    submap_length: float = Field(8.0, gt=0)
    """With estimated poses, a new one also starts after this much of the path (m)."""
    monolithic: bool = False
    """Keep one rigid map, which no correction of the poses moves: the baseline that submaps improve on."""
    memory: MemoryConfig = MemoryConfig()

    def check_range(self, far: float) -> None:
        """A frame's work grows with the cube of the voxels in the camera's range."""
        if far > MAX_VOXELS_IN_RANGE * self.voxel:
            raise InputError(f"map.voxel is too small: the limit is {MAX_VOXELS_IN_RANGE} voxels in the camera's range")
