"""The planner's parameters."""

from pydantic import Field

from mavscout.core.config import Config


class PlannerConfig(Config):
    margin: float = Field(0.1, ge=0.03, le=0.5)
    """Paths keep the robot's hull this far from the centre of every voxel that is not known to be free (m)."""
    candidates: int = Field(20, ge=1, le=1000)
    """How many views a plan compares (the paper's n_c)."""
    least_gain: float = Field(0.1, gt=0)
    """A view is worth a flight only if its mean ray crosses this much unknown space (m)."""
    delay: float = Field(0.0, ge=0, le=10)
    """A plan takes effect this long after the frame that it was made from, rounded up to whole frames (s)."""
    beta: float = Field(0.15, gt=0, le=1)
    """`findanything` samples views at the segments whose similarity to the query reaches this."""
