"""A scene: labelled objects, rooms and a start, in the world frame (metres, Z up)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, field_validator

from mavscout.core.config import Config
from mavscout.core.mesh import Box, Mesh
from mavscout.core.words import label_of
from mavscout.scenarios.proximity import Proximity
from mavscout.scenarios.rays import RayCaster

ROOM_SLACK = 0.03
"""How far outside its outline a room's own walls, floor and ceiling may lie (m)."""
GAMMA = 2.2
"""From sRGB to linear RGB."""


@dataclass(frozen=True, eq=False)
class Material:
    colour: tuple[float, float, float] = (0.8, 0.8, 0.8)
    """Linear RGB, which multiplies the texture."""
    texture: np.ndarray | None = None
    """(height, width, 3) uint8 sRGB. It repeats; (u, v) = (0, 0) is its bottom left."""
    gloss: float = 0.0
    """The strength of highlights, 0 to 1."""
    emissive: bool = False
    """Whether it shines with its own colour, whatever the light."""


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material. Both sides of a triangle show."""

    vertices: np.ndarray
    faces: np.ndarray
    material: Material
    normals: np.ndarray | None = None
    """A vertex's normal, for smooth shading. Without them the faces are flat."""
    uv: np.ndarray | None = None
    colours: np.ndarray | None = None
    """A vertex's linear RGB, which multiplies the material's."""

    @property
    def textured(self) -> bool:
        return self.uv is not None and self.material.texture is not None

    def transformed(self, matrix: np.ndarray) -> Part:
        """By a 4 x 4 matrix, which may scale, shear and mirror."""
        linear, normals = matrix[:3, :3], self.normals
        if normals is not None:
            normals = normals @ np.linalg.pinv(linear)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20
        return replace(self, vertices=self.vertices @ linear.T + matrix[:3, 3], normals=normals)

    def select(self, faces: np.ndarray) -> Part:
        """The faces with these indices, or in this mask, over only the vertices that they use."""
        used, corners = np.unique(self.faces[faces], return_inverse=True)
        normals, uv, colours = (None if rows is None else rows[used] for rows in (self.normals, self.uv, self.colours))
        return Part(self.vertices[used], corners.reshape(-1, 3), self.material, normals, uv, colours)


@dataclass(frozen=True, eq=False)
class Instance:
    """One object, such as a bed or a wall."""

    label: str
    parts: tuple[Part, ...]

    @cached_property
    def box(self) -> Box:
        return Box.around(np.concatenate([part.vertices for part in self.parts]))


class Start(Config):
    position: tuple[float, float, float]
    """Of the robot's centre (m)."""
    yaw: float = 0.0
    """rad."""


class Room(BaseModel):
    """A polygon raised from a floor. Fields of the user's own, such as a name, may stand beside these."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    label: str
    floor: float
    height: float = Field(gt=0)
    polygon: tuple[tuple[float, float], ...] = Field(min_length=3)

    @field_validator("label")
    @classmethod
    def _as_label(cls, name: str) -> str:
        return label_of(name)

    @cached_property
    def box(self) -> Box:
        outline = Box.around(np.array(self.polygon))
        return Box(np.append(outline.low, self.floor), np.append(outline.high, self.floor + self.height))

    @cached_property
    def _outline(self) -> shapely.Geometry:
        return shapely.make_valid(shapely.Polygon(self.polygon)).buffer(ROOM_SLACK, join_style="mitre")

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of (n, 3) points are in the room or on its own walls, floor and ceiling."""
        inside = self.box.grown(ROOM_SLACK).contains(points)
        inside[inside] = shapely.contains_xy(self._outline, points[inside, 0], points[inside, 1])
        return inside


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    instances: tuple[Instance, ...]
    rooms: tuple[Room, ...] = ()
    start: Start | None = None
    warnings: tuple[str, ...] = ()
    """What its loader had to leave out or replace."""
    fence: Box | None = None
    """The building's box, if some of the scene lies outside it."""

    def __reduce__(self) -> tuple[type, tuple]:
        """Copies and pickles leave out what is cached, since Embree's trees cannot be copied."""
        return Scene, (self.name, self.instances, self.rooms, self.start, self.warnings, self.fence)

    @cached_property
    def parts(self) -> list[Part]:
        return [part for instance in self.instances for part in instance.parts]

    @cached_property
    def mesh(self) -> Mesh:
        """All parts, in order."""
        firsts = np.cumsum([0] + [len(part.vertices) for part in self.parts])
        faces = [part.faces + first for part, first in zip(self.parts, firsts, strict=False)]
        vertices = np.concatenate([part.vertices for part in self.parts], dtype=np.float32)
        return Mesh(vertices, np.concatenate(faces, dtype=np.int32))

    @cached_property
    def face_instances(self) -> np.ndarray:
        counts = [sum(len(part.faces) for part in instance.parts) for instance in self.instances]
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    @cached_property
    def bounds(self) -> Box:
        """Where the robot may be."""
        return self.fence or Box.around(self.mesh.vertices)

    @cached_property
    def rays(self) -> RayCaster:
        return RayCaster(self.mesh)

    @cached_property
    def proximity(self) -> Proximity:
        return Proximity(self.mesh)

    def room_at(self, points: np.ndarray) -> np.ndarray:
        """For each of (n, 3) points, an index into `rooms`, or -1."""
        rooms = np.full(len(points), -1, np.int32)
        for index, room in enumerate(self.rooms):
            rooms[room.contains(points)] = index
        return rooms
