"""The planner's parameters."""

from pydantic import Field

from mavscout.core.config import Config


class ScoutConfig(Config):
    interval: float = Field(0.6, gt=0)
    """Between plans in flight (s). It also plans when it arrives or has to brake."""
    patience: float = Field(15.0, ge=1, le=600)
    """What a tour shows this much later is worth 1 / e as much (s)."""
    stops: int = Field(20, ge=1, le=200)
    """The most views in a tour."""
    prospects: int = Field(1500, ge=64, le=100_000)
    """How many rays sample the unseen surface."""
    tries: int = Field(2400, ge=0, le=1_000_000)
    """How many changes to the tour a plan tries."""
    match: float = Field(20.0, ge=0, le=1000)
    """The worth of a target's own surface, where other surface has about 1."""
    cue: float = Field(1.0, ge=0, le=10)
    """Unseen space is worth up to e to this power more, or less, by what its surroundings look like."""
    least_worth: float = Field(0.3, gt=0)
    """A tour is flown if it is worth this much (m^2)."""


class PlannerConfig(Config):
    margin: float = Field(0.1, ge=0.03, le=0.5)
    """Paths keep the robot's hull this far from the centre of every voxel that is not known to be free (m)."""
    candidates: int = Field(20, ge=1, le=1000)
    """How many views a plan compares (the paper's n_c)."""
    least_gain: float = Field(0.1, gt=0)
    """A view is worth a flight only if its mean ray crosses this much unknown space (m)."""
    delay: float = Field(0.0, ge=0, le=10)
    """A plan takes effect this long after the frame that it was made from, rounded up to whole frames (s)."""
    wary: bool | None = None
    """Fly slowly and only where the camera looks, as things may have moved. By default: if there are `movers`."""
    beta: float = Field(0.15, gt=0, le=1)
    """`findanything` samples views at the segments whose similarity to the query reaches this."""
    scout: ScoutConfig = ScoutConfig()
