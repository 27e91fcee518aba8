"""Scoring's parameters."""

from pydantic import Field

from mavscout.core.config import Config


class EvaluationConfig(Config):
    threshold: float = Field(0.05, gt=0, le=0.2)
    """A sample of the ground truth is mapped when the mesh comes this near (m)."""
    scene_samples: int = Field(40_000, ge=100, le=5_000_000)
    """On the whole scene's surface. Half as many in its box sample its volume."""
    target_samples: int = Field(3000, ge=100, le=1_000_000)
    """On each object or room of a target."""
    interval: float = Field(2.0, gt=0)
    """Between the points of the curves (s)."""
