"""Depth, colour and segment ids into volumes: supereight2's occupancy model, on distances to the local plane.

A voxel at distance d behind the surface gets the sample clamp(d / 3 sigma, -1, 1) L if d < tau, and none beyond.
Samples are averaged, with a capped weight. A voxel that is seen through from near enough also loses its hit,
unless that is `THIN`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.kernel import inline, lean
from mavscout.mapping.config import MapConfig, Sigma, Tau
from mavscout.mapping.volumes.hits import THIN, mark_ray_ends
from mavscout.mapping.volumes.scan import Scan, prepare, to_camera, visible_blocks
from mavscout.mapping.volumes.volume import FULL, PAINTED, SIDE, VOXELS, Blocks, Volume, claim, claim_surface_row

_CLOSE = 1.5
"""A view from within this depth (m) may clear any hit."""
_NO_SAMPLE = 2.0
f32, u32, u64 = np.float32, np.uint32, np.uint64
Law = tuple[np.float32, np.float32, np.float32]


class _Model(NamedTuple):
    ramp: Law
    tau: Law
    max_weight: np.float32


class _Samples(NamedTuple):
    """Scratch arrays for one block's voxels."""

    z: np.ndarray
    """0 outside the image."""
    pixels: np.ndarray
    """An index into the flattened image."""
    patches: np.ndarray
    """An index into the flattened slants."""
    measured: np.ndarray
    slants: np.ndarray
    values: np.ndarray
    """From -1 to 1, or `_NO_SAMPLE`."""
    near: np.ndarray
    """Whether the voxel is next to the surface."""
    colours: np.ndarray

    @staticmethod
    def empty() -> _Samples:
        return _Samples(*(np.empty(VOXELS, kind) for kind in (f32, u32, u32, f32, f32, f32, np.uint8, u32)))


def integrate(volumes: Sequence[Volume], frame: Frame, config: MapConfig, ids: np.ndarray | None = None) -> None:
    """Fuse a frame into volumes that share the world's lattice, projecting each voxel once for all of them.

    `ids` is an image of segment ids, which replace those of the surface in view wherever they are not 0.
    """
    scan = prepare(frame, config.voxel)
    band = np.clip(config.tau.slope * scan.far, config.tau.least, config.tau.most)
    coords = visible_blocks(scan, float(band))
    for volume in volumes:
        volume.reserve(len(coords))
        volume.clock += 1
    colour = np.zeros(0, np.uint8) if frame.colour is None else np.ascontiguousarray(frame.colour).ravel()
    ids = np.zeros(0, np.int32) if ids is None else np.ascontiguousarray(ids, np.int32).ravel()
    model = _Model(_law(config.sigma, 3), _law(config.tau, 1), f32(config.max_weight))
    targets = tuple(volume.blocks for volume in volumes)
    clocks = np.array([volume.clock for volume in volumes])
    _integrate(targets, clocks, coords, scan, model, colour, ids, _Samples.empty())
    mark_ray_ends(targets, clocks, scan)


def _law(thickness: Sigma | Tau, factor: float) -> Law:
    return f32(factor * thickness.slope), f32(factor * thickness.least), f32(factor * thickness.most)


@lean
def _integrate(
    targets: tuple[Blocks, ...],
    clocks: np.ndarray,
    coords: np.ndarray,
    scan: Scan,
    model: _Model,
    colour: np.ndarray,
    ids: np.ndarray,
    samples: _Samples,
) -> None:
    """Each step is a loop of its own over a block, in float32 and without branches, so that it vectorises."""
    for block in range(len(coords)):
        i, j, k = coords[block, 0], coords[block, 1], coords[block, 2]
        _project(scan, to_camera(scan.rotation, scan.position, i * SIDE, j * SIDE, k * SIDE), samples)
        _gather(scan.depth, scan.slants, samples)
        sampled, near = _sample(scan.per_metre, scan.far, model, samples)
        if not sampled:
            continue
        if near and len(colour):
            _gather_colours(colour, samples)
        for target in range(len(targets)):
            blocks = targets[target]
            row = claim(blocks, i, j, k)
            changed = _average(blocks.odds, blocks.weights, row, samples.values, model.max_weight)
            surface_row = claim_surface_row(blocks, row) if near else blocks.surface_rows[row]
            if surface_row >= 0:
                changed |= _clear_hits(blocks.hits, surface_row, samples, f32(_CLOSE) * scan.per_metre)
            if near and len(colour):
                _paint(blocks.colours, surface_row, samples.colours)
            if surface_row >= 0 and len(ids):
                _label(blocks.segments, surface_row, ids, samples)
            if changed:
                blocks.stamps[row] = clocks[target]


@inline
def _project(scan: Scan, corner: tuple[float, float, float], samples: _Samples) -> None:
    fx, fy, cx, cy = scan.lens
    height, width = scan.depth.shape
    x, y, z = f32(corner[0]), f32(corner[1]), f32(corner[2])
    to_patch, patches_across = f32(1 / (2 << scan.shift)), f32(scan.slants.shape[1])
    offsets, depths, pixels, patches = scan.offsets, samples.z, samples.pixels, samples.patches
    for n in range(VOXELS):
        depth = z + offsets[2, n]
        inverse = f32(1) / depth
        u, v = (x + offsets[0, n]) * inverse * fx + cx, (y + offsets[1, n]) * inverse * fy + cy
        inside = (depth > f32(0)) & (u >= f32(0)) & (u < f32(width)) & (v >= f32(0)) & (v < f32(height))
        # Indices are worked out in floats, exact up to 2**24, because Numba widens whole numbers to 64 bits.
        u, v = np.floor(u if inside else f32(0)), np.floor(v if inside else f32(0))
        depths[n] = depth if inside else f32(0)
        pixels[n] = np.int32(v * f32(width) + u)
        patches[n] = np.int32(np.floor(v * to_patch) * patches_across + np.floor(u * to_patch))


@inline
def _gather(depth: np.ndarray, slants: np.ndarray, samples: _Samples) -> None:
    """Scattered reads would keep the arithmetic from vectorising, so they have this loop to themselves."""
    _, pixels, patches, measured, voxel_slants, _, _, _ = samples
    for n in range(VOXELS):
        measured[n], voxel_slants[n] = depth.flat[pixels[n]], slants.flat[patches[n]]


@inline
def _sample(per_metre: np.float32, far: np.float32, model: _Model, samples: _Samples) -> tuple[bool, bool]:
    """Returns whether any voxel has a sample, and whether any is next to the surface."""
    depths, _, _, metres, slants, values, near, _ = samples
    any_sample = any_near = False
    for n in range(VOXELS):
        measured = metres[n] * per_metre
        behind = (depths[n] - measured) * slants[n]
        in_range = measured <= far
        valid = (depths[n] > f32(0)) & (measured > f32(0)) & (behind < _at(model.tau, measured))
        valid &= in_range | (depths[n] < far)
        value = min(max(behind / _at(model.ramp, measured), f32(-1)), f32(1))
        values[n] = value if valid else f32(_NO_SAMPLE)
        touches = valid & (behind > f32(-1))
        near[n] = touches
        any_sample |= valid
        any_near |= touches
    return any_sample, any_near


@inline
def _at(law: Law, depth: np.float32) -> np.float32:
    return min(max(law[0] * depth, law[1]), law[2])


@inline
def _average(odds: np.ndarray, weights: np.ndarray, row: int, values: np.ndarray, max_weight: np.float32) -> bool:
    """Returns whether the block says anything new."""
    changed = False
    for n in range(VOXELS):
        old, weight = odds[u64(row), n], f32(weights[u64(row), n])
        step = f32(1) if values[n] < f32(_NO_SAMPLE) else f32(0)
        new = np.int16(np.rint(f32(old) + step * (values[n] * f32(FULL) - f32(old)) / (weight + f32(1))))
        odds[u64(row), n] = new
        weights[u64(row), n] = np.uint8(np.minimum(weight + step, max_weight))
        changed |= new != old
    return changed


@inline
def _clear_hits(hits: np.ndarray, surface_row: int, samples: _Samples, close: np.float32) -> bool:
    depths, values = samples.z, samples.values
    changed = False
    for n in range(VOXELS):
        hit = hits[u64(surface_row), n]
        clear = (hit > THIN) & (values[n] <= f32(-1)) & (depths[n] < max(f32(hit), close))
        hits[u64(surface_row), n] = np.uint8(0) if clear else hit
        changed |= clear
    return changed


@inline
def _gather_colours(colour: np.ndarray, samples: _Samples) -> None:
    _, pixels, listed, _, _, _, near, colours = samples
    count = u64(0)
    for n in range(VOXELS):  # listing the few voxels first, without a branch, beats mispredicting one
        listed[count], colours[n] = n, 0
        count += u64(near[n])
    for index in range(count):
        first = u64(pixels[listed[index]]) * u64(3)
        colours[listed[index]] = PAINTED | colour[first] | colour[first + u64(1)] << 8 | colour[first + u64(2)] << 16


@inline
def _paint(colours: np.ndarray, surface_row: int, seen: np.ndarray) -> None:
    """Move each colour a quarter of the way to the one seen: two means of three packed bytes."""
    for n in range(VOXELS):
        old, new = colours[u64(surface_row), n], seen[n]
        mean = u32((old & new) + (((old ^ new) & u32(0xFEFEFE)) >> u32(1)))
        mean = u32((old | mean) - (((old ^ mean) & u32(0xFEFEFE)) >> u32(1)))
        colours[u64(surface_row), n] = mean if (old != 0) & (new != 0) else u32(old | new)


@inline
def _label(segments: np.ndarray, surface_row: int, ids: np.ndarray, samples: _Samples) -> None:
    """A voxel that is seen to be empty loses its segment, so that the map follows what moves."""
    pixels, near, values = samples.pixels, samples.near, samples.values
    for n in range(VOXELS):
        if near[n]:
            segments[surface_row, n] = ids[pixels[n]] or segments[surface_row, n]
        elif values[n] < f32(_NO_SAMPLE):
            segments[surface_row, n] = 0
