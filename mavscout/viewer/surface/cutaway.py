"""Which heights are shown: one storey, with its ceiling cut away."""

from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box, Mesh
from mavscout.report.storeys import CUT, Storey, storey_at

_HEADROOM = 2.7
"""A drone that is higher above its floor than this (m) is on its way to a storey that is not known yet."""
_HYSTERESIS = 0.16
"""The estimate of a floor wavers by less than this (m), which is no reason to cut the whole map again."""
_CAP_WIDTH = 0.06
"""Where a wall is cut, it gets a level cap this wide (m)."""
_CAP_COLOUR = 62, 70, 88


class HeightBand(NamedTuple):
    """The heights between which the map is shown (m). Either may be infinite."""

    low: float
    high: float

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which of (n, 3) points belong to the storey. Those between the cut and the ceiling do."""
        return (points[:, 2] >= self.low) & (points[:, 2] <= self.high + _HEADROOM - CUT)

    def within(self, box: Box) -> Box:
        return Box(*(np.append(corner[:2], np.clip(corner[2], *self)) for corner in box))


WHOLE = HeightBand(-np.inf, np.inf)


def cut_away(mesh: Mesh, normals: np.ndarray, band: HeightBand) -> Mesh:
    """What lies in the band. A face that crosses the cut is drawn down to it, which gives walls a straight top."""
    assert mesh.colours is not None
    heights = mesh.vertices[:, 2]
    a, b, c = mesh.faces.T
    inside = (heights >= band.low) & (heights <= band.high)
    above = (heights > band.high).astype(np.uint8)
    kept = inside[a] | inside[b] | inside[c]
    crossing = mesh.faces[kept & (above[a] + above[b] + above[c] == 2)]
    # The cap reaches from each edge on the cut into the wall, and keeps its face's winding.
    rim = np.take_along_axis(crossing, (above[crossing].argmin(1)[:, None] + [1, 2]) % 3, axis=1)
    outer = mesh.vertices[rim]
    inner = outer - _CAP_WIDTH * normals[rim] * np.array([1, 1, 0], np.float32)
    caps = np.concatenate([outer, inner], 1).reshape(-1, 3)
    cap_faces = len(heights) + 4 * np.arange(len(rim))[:, None, None] + [(1, 0, 2), (1, 2, 3)]
    vertices = np.vstack([mesh.vertices, caps])
    faces = np.vstack([mesh.faces[kept], cap_faces.reshape(-1, 3)])
    colours = np.vstack([mesh.colours, np.full(caps.shape, _CAP_COLOUR, np.uint8)])
    vertices[:, 2] = vertices[:, 2].clip(*band)
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    return Mesh(vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[faces], colours[used])


def band_of(storey: Storey, earlier: HeightBand = WHOLE) -> HeightBand:
    """The `earlier` one is kept if it is nearly the same."""
    band = HeightBand(float(storey.low), float(storey.floor) + CUT)
    return earlier if np.allclose(band, earlier, rtol=0, atol=_HYSTERESIS) else band


def band_around(storeys: list[Storey], height: float, earlier: HeightBand = WHOLE) -> HeightBand:
    """For the storey that the drone is on."""
    if not storeys:
        return WHOLE
    storey = storeys[storey_at(storeys, height)]
    band = band_of(storey, earlier)
    return band._replace(high=np.inf) if height > storey.floor + _HEADROOM else band
