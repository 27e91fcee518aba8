"""The environment's parameters."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from mavscout.core.robot import Robot
from mavscout.env.movers import MoversConfig
from mavscout.env.sensors import DepthNoise, ImuNoise
from mavscout.env.simulators import SimulatorName
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Start


def _kind_of_start(start: Any) -> str:
    return "name" if isinstance(start, str) else "pose"


class EnvConfig(Placement):
    """The scene, the robot, the simulator and the sensors' noise."""

    scene: str = Field("home", min_length=1)
    """A mesh file, a Gazebo world, an HM3D or Replica folder, or a generated one, as in `home:7` or `maze:3`."""
    start: Annotated[
        Annotated[Literal["scene", "random"], Tag("name")] | Annotated[Start, Tag("pose")],
        Discriminator(_kind_of_start),
    ] = "scene"
    """`scene` for the scene's own, `random` to draw one from the seed, or `{position: [x, y, z], yaw: r}`."""
    duration: float = Field(600.0, gt=0, le=86400)
    """The longest flight (s)."""
    sim: SimulatorName = "builtin"
    """The simulator: `builtin`, `pybullet`, `gazebo` or `habitat`."""
    robot: Robot = Robot()
    noise: DepthNoise = DepthNoise()
    imu: ImuNoise = ImuNoise()
    movers: MoversConfig = MoversConfig()

    @model_validator(mode="after")
    def _movers_are_simulated(self) -> Self:
        if self.movers.any and self.sim != "builtin":
            raise ValueError(f"movers need the builtin simulator; got {self.sim}")
        return self
