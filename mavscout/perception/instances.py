"""Class-agnostic instance proposals: groups of a frame's regions that may each be one object.

An object is what stands out from a larger surface. So regions in one plane are joined into surfaces, the large
surfaces are taken away, and what is left falls into pieces that touch in 3D. A picture on a wall is left too, since it
has another colour. No one rule finds both a table and the cup on it, so there are several, and proposals overlap.
"""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from mavscout.core.cells import box_offsets
from mavscout.core.frame import Frame
from mavscout.perception.regions import Regions, measure_regions, noise_at
from mavscout.perception.saliency import salient_blobs

_SHELL = 1.0
"""A surface of this area with nothing behind it is a wall, a floor or a ceiling (m^2)."""
_SUPPORT = 0.2
"""A surface of this area may carry other things (m^2)."""
_FLAT = 0.012
"""The greatest deviation from a plane, beyond the noise (m)."""
_BEHIND = 0.12
"""m."""
_TOUCHING = 0.05, 0.035
"""Points on either side of a border touch if their depths differ by less than this (m), plus this share."""
_SAME_COLOUR = 9.0
"""In Lab, where lightness counts for less."""
_LIGHTNESS = 0.2
_LEAST_POINTS = 16
_EXTENT = 0.08, 3.0
"""The least and the greatest diagonal of an object (m)."""
_RIM = 0.05
"""A region's outer pixels count if they are within this of the depths of its inner ones (m)."""
_OUTWARD = np.array([offset for offset in box_offsets(1) if np.abs(offset).sum() in (1, 3)], np.float32)
SAMPLES = 40
"""The points that stand for a proposal."""


def propose(frame: Frame, regions: np.ndarray) -> np.ndarray:
    """(proposals, `SAMPLES`, 3): points of each one's surface, in the world frame.

    `regions` is a segmenter's image for a strided copy of the frame, where 0 is none.
    """
    assert frame.colour is not None
    step = round(frame.camera.width / regions.shape[1])
    depth = frame.depth[::step, ::step]
    shapes = measure_regions(frame, regions)
    touch = _touching(regions, np.where(np.isfinite(depth), depth, np.nan))
    alike = _alike(regions, frame.colour[::step, ::step])
    areas, is_outermost = _surfaces(shapes, alike)
    is_shell = is_outermost & (areas > _SHELL) | (areas > 4 * _SHELL)
    is_thing = ~is_shell & (shapes.sizes > 0)
    is_thing[0] = False
    rules = (
        (is_thing, touch),  # whatever stands free
        (is_thing & (areas < _SUPPORT), touch),  # what stands on furniture
        (is_thing, touch & (alike | _convex(shapes))),  # one piece of furniture beside another
        (is_thing, touch & alike),  # a thing of one colour
    )
    groups = dict.fromkeys(group for kept, links in rules for group in _components(kept, links))
    points, owners = _surface_points(frame, regions, step)
    counts = np.bincount(owners, minlength=len(areas))
    by_region = np.split(points[np.argsort(owners, kind="stable")], counts.cumsum()[:-1])
    large = [group for group in groups if counts[list(group)].sum() >= _LEAST_POINTS]
    clouds = [np.concatenate([by_region[region] for region in group]) for group in large]
    samples = np.array([_sample(cloud) for cloud in [*clouds, *salient_blobs(frame)]])
    samples = samples.reshape(-1, SAMPLES, 3).astype(np.float32)
    diagonals = np.linalg.norm(np.ptp(samples, axis=1), axis=1)
    return samples[(diagonals > _EXTENT[0]) & (diagonals < _EXTENT[1])]


def _components(kept: np.ndarray, links: np.ndarray) -> list[tuple[int, ...]]:
    members = np.flatnonzero(kept)
    count, labels = connected_components(links[np.ix_(members, members)], directed=False)
    return [tuple(members[labels == label].tolist()) for label in range(count)]


def _touching(regions: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """(n, n): which regions meet in 3D. A border may be a pixel off, so depths are compared across three."""
    count = regions.max() + 1
    borders = np.zeros(count * count)
    contacts = np.zeros(count * count)
    for labels, z in ((regions, depth), (regions.T, depth.T)):
        v, u = np.nonzero(labels[:, 1:-2] != labels[:, 2:-1])
        pairs = labels[v, u + 1].astype(np.int64) * count + labels[v, u + 2]
        steps = np.abs(np.diff(z[v[:, None], u[:, None] + np.arange(4)], axis=1))
        is_contact = steps.max(1) < _TOUCHING[0] + _TOUCHING[1] * z[v, u + 1]
        borders += np.bincount(pairs, minlength=count * count)
        contacts += np.bincount(pairs, is_contact, count * count)
    borders, contacts = (each.reshape(count, count) + each.reshape(count, count).T for each in (borders, contacts))
    return (contacts >= 2) & (contacts > 0.25 * borders)


def _alike(regions: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """(n, n): which regions have much the same mean colour."""
    lab = cv2.cvtColor(np.ascontiguousarray(colour), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    sums = np.column_stack([np.bincount(regions.ravel(), channel) for channel in lab.T])
    means = sums / np.maximum(np.bincount(regions.ravel()), 1)[:, None] * (_LIGHTNESS, 1, 1)
    return np.linalg.norm(means[:, None] - means, axis=2) < _SAME_COLOUR


def _heights(shapes: Regions) -> np.ndarray:
    """(n, n): how far the second region's centre is in front of the first one's plane (m)."""
    return shapes.normals @ shapes.centres.T - (shapes.normals * shapes.centres).sum(1, keepdims=True)


def _convex(shapes: Regions) -> np.ndarray:
    """(n, n): where neither lies in front of the other, as with two sides of a box."""
    in_front = _heights(shapes) > _FLAT + noise_at(shapes.depths)
    return ~(in_front | in_front.T)


def _surfaces(shapes: Regions, alike: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each region: the area of the largest plane that it is a piece of (m^2), and whether nothing is behind that.

    Pieces of a level plane may have any colour, as floorboards do. Those of a wall must have the same.
    """
    tolerance = _FLAT + noise_at(shapes.depths)
    is_flat = shapes.spreads[:, 0] < tolerance
    areas = 12 * shapes.spreads[:, 1] * shapes.spreads[:, 2] * is_flat  # of a rectangle with these variances
    is_plane = is_flat & (shapes.sizes >= 40)
    is_level = np.abs(shapes.normals[:, 2]) > 0.95
    distances = np.linalg.norm(shapes.centres[:, None] - shapes.centres, axis=2)
    in_plane = np.abs(_heights(shapes)) < tolerance + 0.015 * distances
    facing = (shapes.normals @ shapes.normals.T > 0.85) | (shapes.sizes < 40)
    pieces = is_plane[:, None] & is_flat & in_plane & facing & (alike | is_level[:, None])
    totals = pieces @ areas
    behind = shapes.points @ shapes.normals.T - (shapes.centres * shapes.normals).sum(1) < -_BEHIND
    largest = (pieces * totals[:, None]).argmax(0)
    return (pieces * totals[:, None]).max(0), (behind.mean(0) < 0.03)[largest]


def _surface_points(frame: Frame, regions: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """World points and their regions. A region's rim often lies on what is behind it, and is then left out."""
    depth = frame.depth[::step, ::step]
    measured = np.isfinite(depth)
    owners, depths = regions[measured], depth[measured]
    is_inner = (cv2.morphologyEx(regions.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0)[measured]
    count = regions.max() + 1
    nearest, farthest = np.full(count, np.inf, np.float32), np.zeros(count, np.float32)
    np.minimum.at(nearest, owners[is_inner], depths[is_inner])
    np.maximum.at(farthest, owners[is_inner], depths[is_inner])
    kept = (depths > nearest[owners] - _RIM) & (depths < farthest[owners] + _RIM)
    return frame.points(step)[kept].astype(np.float32), owners[kept]


def _sample(points: np.ndarray) -> np.ndarray:
    """`SAMPLES` of them: the outermost in each of some directions, and others evenly."""
    points = points[:: len(points) // 500 + 1]
    evenly = np.linspace(0, len(points) - 1, SAMPLES - len(_OUTWARD)).astype(int)
    return points[np.concatenate([(points @ _OUTWARD.T).argmax(0), evenly])]
