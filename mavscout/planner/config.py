"""The planner's parameters."""

import numpy as np
from pydantic import Field

from mavscout.core.bubble import Bubble
from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.core.robot import Robot
from mavscout.planner import margins

MAX_VOXELS_IN_CLEARANCE = 14
MAX_BUBBLE = 1.5
"""m."""


class ScoutConfig(Config):
    interval: float | None = Field(None, gt=0)
    """Between plans in flight (s). By default 0.6, or the time to fly 0.8 m if that is less."""
    patience: float = Field(15.0, ge=1, le=600)
    """The time constant of the discount: what a tour shows this much later has 1 / e of the utility (s)."""
    stops: int = Field(20, ge=1, le=200)
    """The most views in a tour."""
    prospects: int = Field(1500, ge=64, le=100_000)
    """How many rays sample the unseen surface."""
    tries: int = Field(2400, ge=0, le=1_000_000)
    """How many changes to the tour a plan tries."""
    match: float = Field(20.0, ge=0, le=1000)
    """The utility of a target's own surface, where other surface has about 1."""
    cue: float = Field(1.0, ge=0, le=10)
    """Unseen space has up to e to this power more utility, or less, by what its surroundings look like."""
    least_worth: float = Field(0.3, gt=0)
    """No tour is flown for less unseen surface than this, in all (m^2)."""
    survey_rate: float = Field(0.06, gt=0, le=1)
    """The first pass makes a detour that maps surface at this share of the flight's mean rate."""
    detail_rate: float = Field(0.0045, gt=0, le=1)
    """Likewise the second, which looks behind and under things. Lower is more thorough."""
    details: bool | None = None
    """Whether to fly the second pass. By default: if `map.voxel` is under 7.5 cm."""


class PlannerConfig(Config):
    margin: float = Field(0.07, ge=0.03, le=0.5)
    """Paths keep the hull this far from every voxel that is not free, or 5 cm and the tracking error if more (m)."""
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

    def check_safety(self, robot: Robot, voxel: float) -> None:
        """Refuse a robot that cannot be flown safely with these margins, in a map of these voxels (m)."""
        clearance = margins.clearance(robot, self.margin)
        if clearance > MAX_VOXELS_IN_CLEARANCE * voxel:
            raise InputError(f"map.voxel is too small: the limit is {MAX_VOXELS_IN_CLEARANCE} in radius + margin")
        if (radius := Bubble.at(np.zeros(3), clearance + voxel, robot.camera).radius) > MAX_BUBBLE:
            raise InputError(
                f"the camera's vertical field of view is too narrow for a robot of this size: take-off would trust "
                f"unseen space {radius:.1f} m away, past the limit of {MAX_BUBBLE} m"
            )
        if voxel > clearance:
            raise InputError(f"map.voxel must be at most radius + margin ({clearance:.2f} m), or no way is ever seen")
