"""The map's surface in upright tiles, so that only those that change are meshed and shown again."""

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mavscout.core.cells import unpack
from mavscout.core.mesh import Mesh
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.meshing import joined_mesh
from mavscout.mapping.volumes.volume import SIDE, Volume
from mavscout.report.maps import heat_colours
from mavscout.report.storeys import Storey, storeys_of
from mavscout.viewer.surface.cutaway import WHOLE, HeightBand, cut_away
from mavscout.viewer.surface.decimation import decimate

_TILE_BLOCKS = 5
"""Along a tile's side."""
_MAX_SURFACE_BLOCKS = 9000
"""A map with more blocks of surface than this, which is more than a large house has, is coarsened to about as many."""
_HEAT_STEPS = 16
_DIMMED = 0.58
"""What is unlike a query is this bright."""
_LIGHT = np.array([0.16, -0.06, 0.2], np.float32)
_AMBIENT = 0.9
TileKey = tuple[int, int]
"""A tile's column and row."""
_DIAGONALS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


class TileStyle(NamedTuple):
    """How the mesh is to be cut and coloured."""

    band: HeightBand = WHOLE
    similarities: np.ndarray | None = None
    """For each segment id, to colour by."""
    until: float = np.inf
    """What was first seen later than this is left out."""


class TiledMesh:
    """The map's mesh in square columns. `follow` remeshes those that change, and `changes` gives them for drawing."""

    def __init__(self, seen_at: Callable[[np.ndarray], np.ndarray] | None = None) -> None:
        """`seen_at` tells when (n, 3) points of the surface were first seen, if that is known."""
        self.step = 1
        """The mesh has a vertex in every so many voxels."""
        self.seen_at = seen_at
        self.storeys: list[Storey] = []
        self._tiles: dict[TileKey, _Tile] = {}
        self._digests: dict[TileKey, int] = {}
        self._volume: Volume | None = None
        self._clock = 0

    def follow(self, map: Map) -> None:
        """Mesh what has changed since the last call. After a loop closure, the volume is new and that is all of it."""
        volume = map.volume
        step = max(int(np.ceil(np.sqrt(volume.blocks.counts[1] / _MAX_SURFACE_BLOCKS))), 1)
        dirty: set[TileKey] = set()
        if volume is not self._volume or step != self.step:
            self._volume = volume
            self._clock = -1
            self.step = step
            dirty = set(self._tiles)
        changed = volume.changed_since(self._clock)
        self._clock = volume.clock
        # A voxel on a block's border moves the surface in the next block too.
        with_surface = changed[volume.blocks.surface_rows[changed] >= 0]
        around = volume.coords[with_surface, None, :2] + _DIAGONALS
        dirty |= {(x, y) for x, y in (around // _TILE_BLOCKS).reshape(-1, 2).tolist()}
        across, along = (volume.coords[:, :2] // _TILE_BLOCKS).T.copy()
        for x, y in sorted(dirty):
            mesh, keys = joined_mesh(volume, np.flatnonzero((across == x) & (along == y)))
            cells = unpack(keys) - np.array([x, y, 0]) * _TILE_BLOCKS * SIDE
            self._tiles[x, y] = _Tile(*decimate(mesh, cells, _TILE_BLOCKS * SIDE, step), map)
        if dirty:
            self.storeys = storeys_of(volume)

    def forget_shown(self) -> None:
        """Make `changes` give every tile again."""
        self._digests.clear()
        for tile in self._tiles.values():
            tile.appearance = None

    def changes(self, style: TileStyle) -> Iterator[tuple[TileKey, Mesh]]:
        """The tiles that look other than when they were last given, with light in their colours. Some may be empty."""
        levels = None if style.similarities is None else np.round(style.similarities.clip(0, 1) * _HEAT_STEPS)
        for key, tile in self._tiles.items():
            heat = None if levels is None else levels[tile.ids] / _HEAT_STEPS
            if self.seen_at is not None and tile.times is None and style.until < np.inf:
                tile.times = self.seen_at(tile.mesh.vertices)
            seen = None if tile.times is None else tile.times <= style.until
            appearance = style.band, _digest(heat), _digest(seen)
            if appearance != tile.appearance:
                tile.appearance = appearance
                mesh = tile.styled(style.band, heat, seen)
                digest = _digest(mesh.vertices, mesh.faces, mesh.colours)
                if digest != self._digests.get(key, 0):
                    self._digests[key] = digest
                    yield key, mesh


def _digest(*arrays: np.ndarray | None) -> int:
    """0 for nothing."""
    return zlib.crc32(b"".join(array.tobytes() for array in arrays if array is not None))


class _Tile:
    def __init__(self, mesh: Mesh, normals: np.ndarray, map: Map) -> None:
        self.mesh = mesh
        self._normals = normals
        self._map = map
        self.times: np.ndarray | None = None
        """When each vertex was first seen."""
        self.appearance: object = None
        """What it was last styled with."""

    @cached_property
    def ids(self) -> np.ndarray:
        """Each vertex's segment."""
        return self._map.segments_at(self.mesh.vertices)

    def styled(self, band: HeightBand, heat: np.ndarray | None, seen: np.ndarray | None) -> Mesh:
        mesh = self.mesh
        colours = np.asarray(mesh.colours)
        if heat is not None:
            colours = heat_colours(mesh, heat) * np.clip(_DIMMED + heat, 0, 1)[:, None]
        lit = (colours * (_AMBIENT + self._normals @ _LIGHT)[:, None]).clip(0, 255).astype(np.uint8)
        faces = mesh.faces if seen is None else mesh.faces[seen[mesh.faces[:, 0]]]
        return cut_away(Mesh(mesh.vertices, faces, lit), self._normals, band)
