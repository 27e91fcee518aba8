"""The roadmap, carried on through the unknown, which is taken to be free but for its likely surfaces.

A place in the unknown is joined to the roadmap only where the robot could see it. So a look either clears the way or
takes the link away, and no path waits for ever at a window or a chink.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from mavscout.core.camera import Camera
from mavscout.planner.structure import Structure, open_lines
from mavscout.planner.tours.roadmap import FAR, UNIT, Roadmap, all_pairs
from mavscout.planner.tours.surface_samples import SurfaceSamples
from mavscout.planner.tours.visibility import INSIDE, visible

_WINDING = 1.12
"""How much longer than a straight line a way through the unknown is taken to be."""
_DEEP = 0.5
"""A sample with less free length is in a nook, which no place in the unknown is counted on to show (m)."""
_BLIND = 0.5
"""From a place in the unknown, a line of sight may cross this share of the range more unknown space."""


class CoverageGraph(NamedTuple):
    """The places are the roadmap's and then those in the unknown, which are the last of the samples too."""

    points: np.ndarray
    """(places, 3), in the world frame."""
    known: int
    """How many are the roadmap's."""
    times: np.ndarray
    """(places, places): of the quickest ways (s), or +inf."""
    yaws: np.ndarray
    """(samples, places): a bit for each yaw that shows the sample."""

    @staticmethod
    def build(
        roadmap: Roadmap, structure: Structure, camera: Camera, samples: SurfaceSamples, unknown: int, pace: float
    ) -> CoverageGraph:
        """The last `unknown` samples are the places in the unknown. `pace` is the time for a unit of length (s)."""
        grid = roadmap.space.grid
        known = len(roadmap.places)
        first = len(samples.points) - unknown
        ends = samples.points[first:]
        eyes = np.vstack([2 * roadmap.places, ends])
        yaws = np.zeros((len(samples.points), len(eyes)), np.uint16)
        yaws[:, :known] = visible(grid, camera, eyes[:known], samples)
        lines = cdist(ends, eyes)
        yaws[first:, known:] = lines[:, known:] * grid.voxel < INSIDE * camera.far
        yaws[first:] *= open_lines(structure, ends, eyes, yaws[first:] > 0)

        lengths = np.pad(roadmap.lengths, (0, unknown), constant_values=FAR)
        lengths[known:] = np.where(yaws[first:], _WINDING * UNIT * lines / 2, FAR)
        lengths = np.minimum(lengths, lengths.T)
        np.fill_diagonal(lengths, 0)
        linked = np.flatnonzero((lengths[known:] < FAR).any(0))
        times = np.where(all_pairs(lengths, linked) < FAR, lengths * np.float32(pace), np.inf)

        reached = known + np.flatnonzero(np.isfinite(times[0, known:]))
        deep = np.flatnonzero(samples.free_lengths[:first] > _DEEP)
        yaws[np.ix_(deep, reached)] = visible(
            grid, camera, eyes[reached], samples.take(deep), blind=_BLIND * camera.far
        )
        yaws[:, np.isinf(times[0])] = 0
        return CoverageGraph(grid.origin + eyes * grid.voxel, known, times, yaws)
