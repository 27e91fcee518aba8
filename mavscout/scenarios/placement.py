"""From a file's axes and unit to the world frame, and the signs that they are not what the file said."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field
from scipy.spatial.transform import Rotation

from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh

Up = Annotated[Literal["x", "y", "z", "-x", "-y", "-z"], BeforeValidator(lambda axis: str(axis).lower().lstrip("+"))]
_TURNS = {"z": ("x", 0), "y": ("x", 90), "-y": ("x", -90), "-z": ("x", 180), "x": ("y", -90), "-x": ("y", 90)}
_UNITS = {"feet": 0.3048, "inches": 0.0254, "centimetres": 0.01, "millimetres": 0.001}
MAX_SIZE = 500.0
"""The longest side of a scene (m)."""
MAX_HEIGHT = 60.0
"""m."""
_STOREY = 2.8
"""m."""


class Placement(Config):
    up: Up | None = None
    """The axis of the scene's file that points up, if not the one that it declares (or Z, if it declares none)."""
    scale: float | None = Field(None, ge=1e-6, le=1e6)
    """Multiplies the lengths in the scene's file: 0.001 for one in millimetres that does not say so."""

    def matrix(self, declared: Up) -> np.ndarray:
        """4 x 4. Y up turns (x, y, z) into (x, -z, y)."""
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.from_euler(*_TURNS[self.up or declared], degrees=True).as_matrix().round()
        matrix[:3, :3] *= self.scale or 1
        return matrix

    def check_size(self, name: str, size: np.ndarray) -> None:
        if size.max() > MAX_SIZE or size[2] > MAX_HEIGHT:
            storey = size.min() / (self.scale or 1)
            unit = min(_UNITS, key=lambda unit: abs(np.log(_UNITS[unit] * max(storey, 1e-9) / _STOREY)))
            hint = f"; if it is in {unit}, add --scale {_UNITS[unit]}" if storey > 3 * _STOREY else ""
            limit = f"{MAX_SIZE:.0f} m across and {MAX_HEIGHT:.0f} m high"
            raise InputError(f"{name} measures about {_sides(size)}, past the limit of {limit}{hint}")

    def doubts(self, name: str, mesh: Mesh, size: np.ndarray, declared: Up) -> list[str]:
        """Warnings about what looks wrong. A storey that plainly stands on its edge is an error."""
        measures, warnings = f"{name} measures {_sides(size)}", []
        if size.max() < 2 and self.scale is None:
            warnings.append(f"{measures}, which is small for a building; if it is not in metres, add --scale")
        if self.up is None:
            side = int(size[:2].argmin())
            axis = "xyz"[np.abs(self.matrix(declared)[side, :3]).argmax()]
            hint = f"if {axis.upper()} is up in the file, add --up {axis} (or --up {declared} to keep it as it is)"
            facing = np.abs(mesh.area_vectors).sum(0)
            if 1.8 < size[side] < 5 and min(size[2], size[1 - side]) > 2.2 * size[side]:
                raise InputError(f"{measures}, like a storey that stands on its edge; {hint}")
            if 1.8 < size[side] < size[2] and facing[side] > 1.2 * max(facing[2], facing[1 - side]):
                warnings.append(f"{measures} and may be lying on its side; {hint}")
        return warnings


def _sides(size: np.ndarray) -> str:
    return " x ".join(f"{side:.3g}" if side < 100 else f"{side:.0f}" for side in size) + " m"
