"""The environment's parameters."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from mavscout.core.config import Config
from mavscout.core.robot import Robot
from mavscout.env.sensors import DepthNoise
from mavscout.scenarios.scene import Start


def _kind_of_start(start: Any) -> str:
    return "name" if isinstance(start, str) else "pose"


class EnvConfig(Config):
    scene: str = Field("home", min_length=1)
    """A GLB file, or `home` or `office` with an optional layout number (`home:7`)."""
    start: Annotated[
        Annotated[Literal["scene", "random"], Tag("name")] | Annotated[Start, Tag("pose")],
        Discriminator(_kind_of_start),
    ] = "scene"
    """`scene` for the scene's own, `random` to draw one from the seed, or `{position: [x, y, z], yaw: r}`."""
    duration: float = Field(600.0, gt=0, le=86400)
    """The longest flight (s)."""
    sim: Literal["builtin"] = "builtin"
    """The simulator."""
    robot: Robot = Robot()
    noise: DepthNoise = DepthNoise()
