"""Dense bundle adjustment of poses, depths and intrinsics, by Gauss-Newton with the Schur complement.

A pixel's depth appears only in its own keyframe's edges, so each keyframe eliminates its pixels, and then its spline,
by itself. What is left is a sparse system H x = b over the intrinsics and seven unknowns a keyframe: a twist, and the
depth prior's offset.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array, csc_array, diags_array
from scipy.sparse.linalg import splu

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import adjoint, exp, nearest_rotation
from mavscout.slam.mono.keyframe import KNOTS, MonoKeyframe
from mavscout.slam.mono.projection import LENS, POSE, SHARED, EdgeTerms, normal_equations
from mavscout.slam.mono.robust import RobustKernel

_STATE = POSE + 1
"""A keyframe's unknowns: its twist, then its depth offset."""

# Standard deviations of the priors, in log inverse depth unless a unit is given.
_OFFSET_SIGMA = 0.2
_KNOT_SIGMA = 0.03
_SENSOR_SIGMA = 1e-4  # of both of those, where a sensor measures depth
_OFFSET_DIFFERENCE_SIGMA = 0.02
_FOCAL_SIGMA = 0.2  # of the focal length's logarithm
_CENTRE_SIGMA = 0.003  # of the principal point, as a share of the image's width
_VELOCITY_SIGMA = 0.002  # m, of a keyframe from uniform motion between its neighbours
_ROTATION_SIGMA = 0.002  # rad, from the tracked rotation. Both are on the scale of the flow's own confidence.

_DAMPING = np.array([1e3, 1e3, 1e3, 1e2, 1e2, 1e2, 1.0])
"""Keeps what the images do not observe as it was: as if known to 2 degrees and 10 cm in each step."""
_POSE_PRIOR = np.repeat([0.02, 0.003], 3) ** -2
"""The information of the initial pose in `optimise_pose`: as if known to a degree and 3 mm."""
_CORRELATED_PIXELS = 25.0
"""About this many pixels share an error of the depth network."""
_MAX_FOCAL_STEP = 0.15
_MAX_DEPTH_STEP = 0.5
"""Both in the logarithm."""


class _Block(NamedTuple):
    """A dense part of the sparse system."""

    indices: np.ndarray
    """(k,): its unknowns' places in that system."""
    H: np.ndarray
    b: np.ndarray


class _Reduced(NamedTuple):
    """One keyframe's terms with its depths eliminated, and what is needed to substitute those back."""

    H: np.ndarray
    b: np.ndarray
    """Both over the intrinsics, its own state, and its targets' states."""
    to_local: np.ndarray
    """The matrix from a step in those to one in the local unknowns: see `_eliminate_depths`."""
    spline: np.ndarray
    """The spline's step is `spline @ (*-local step, 1)`."""
    pixels: np.ndarray
    """The matched pixels' step is `pixels @ (*-local step, *-spline's step, 1)`."""
    matched: np.ndarray
    """The indices of those pixels. The others follow the prior."""


def bundle_adjust(
    free: Sequence[MonoKeyframe], camera: Camera, camera_prior: Camera | None, robust: RobustKernel
) -> tuple[Camera, float]:
    """One step, in place, for the `free` keyframes. The intrinsics are adjusted too if they have a prior.

    Returns the camera, and the relative standard deviation of its focal length.
    """
    size = LENS + _STATE * len(free)
    slots = {keyframe: LENS + _STATE * index + np.arange(_STATE) for index, keyframe in enumerate(free)}
    # Fixed variables all get the index `size`, whose row and column are dropped.
    fixed = np.full(_STATE, size)
    lens = np.arange(LENS) if camera_prior else np.full(LENS, size)

    sources = dict.fromkeys([*free, *(target for keyframe in free for target in keyframe.edges)])
    indices = [np.concatenate([lens, *(slots.get(k, fixed) for k in (source, *source.edges))]) for source in sources]
    reduced = [_eliminate_depths(source, camera, robust) for source in sources]
    blocks = [_Block(at, part.H, part.b) for at, part in zip(indices, reduced, strict=True)]
    H, b = _assemble(blocks + _motion_priors(free, slots, fixed), size)

    lens_information = 1 / np.array([_FOCAL_SIGMA, _CENTRE_SIGMA * camera.width, _CENTRE_SIGMA * camera.width]) ** 2
    if camera_prior:
        errors = np.log(camera_prior.fx / camera.fx), camera_prior.cx - camera.cx, camera_prior.cy - camera.cy
        b[:LENS] += lens_information * errors
    solver = splu((H + diags_array(np.r_[lens_information, np.tile(_DAMPING, len(free))])).tocsc())
    step = np.append(solver.solve(b), 0)
    step /= max(abs(step[0]) / _MAX_FOCAL_STEP, 1)

    for keyframe, at in slots.items():
        keyframe.T_world_camera = keyframe.T_world_camera @ exp(step[at[:POSE]])
        keyframe.depth_offset += step[at[POSE]]
    for source, at, part in zip(sources, indices, reduced, strict=True):
        _back_substitute(source, part, step[at])
    zoom = float(np.exp(step[0]))
    camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=camera.cx + step[1], cy=camera.cy + step[2])
    focal_variance = solver.solve(np.eye(size, 1))[0, 0]
    return camera, float(np.sqrt(abs(focal_variance)))


def optimise_pose(
    T_world_camera: Pose,
    observations: Sequence[tuple[MonoKeyframe, EdgeTerms]],
    camera: Camera,
    kernels: Sequence[RobustKernel],
) -> Pose:
    """Motion-only adjustment: the pose at which keyframes' pixels project onto their matches. A step a kernel."""
    moved = np.zeros(POSE)
    for robust in kernels:
        system = np.column_stack([np.diag(_POSE_PRIOR), -_POSE_PRIOR * moved])
        for keyframe, terms in observations:
            T = (T_world_camera.inverse() @ keyframe.T_world_camera).matrix
            shared, _ = normal_equations(keyframe.pixels, keyframe.log_inv_depth, camera.lens, T, terms, robust)
            system += shared[:POSE, [*range(POSE), SHARED]]
        step = np.linalg.solve(system[:, :POSE], system[:, POSE])
        T_world_camera = T_world_camera @ exp(-step)
        moved = moved + step
    # Poses are chained from frame to frame, which would compound the rounding in their rotations.
    return Pose(nearest_rotation(T_world_camera.rotation), T_world_camera.position)


def _assemble(blocks: list[_Block], size: int) -> tuple[csc_array, np.ndarray]:
    """The sum of the blocks, without the row and column of the fixed variables."""
    rows = np.concatenate([np.repeat(block.indices, len(block.indices)) for block in blocks])
    columns = np.concatenate([np.tile(block.indices, len(block.indices)) for block in blocks])
    H = coo_array((np.concatenate([block.H.ravel() for block in blocks]), (rows, columns)), (size + 1,) * 2)
    indices = np.concatenate([block.indices for block in blocks])
    b = np.bincount(indices, np.concatenate([block.b for block in blocks]), size + 1)
    return H.tocsc()[:size, :size], b[:size]


def _eliminate_depths(source: MonoKeyframe, camera: Camera, robust: RobustKernel) -> _Reduced:
    """The Schur complement of one keyframe's edges and depth prior.

    Its local unknowns are the intrinsics, its depth offset, and each edge's relative twist. The spline follows them.
    """
    local = LENS + 1 + POSE * len(source.edges)
    size = local + KNOTS**2
    matched = np.flatnonzero(sum((edge.is_matched for edge in source.edges.values()), np.zeros(len(source.pixels))))
    system = np.zeros((size, size + 1))  # H beside b
    coupling = np.zeros((len(matched), size + 1))  # each pixel's entries of H with those unknowns, and its b
    summed = np.zeros((len(matched), LENS + 2))  # over the edges: its entries with the intrinsics, its diagonal, its b
    to_local = np.zeros((local, LENS + _STATE * (1 + len(source.edges))))
    to_local[:LENS, :LENS] = np.eye(LENS)
    to_local[LENS, LENS + POSE] = 1

    # The edges.
    for index, (target, edge) in enumerate(source.edges.items()):
        T_target_source = target.T_world_camera.inverse() @ source.T_world_camera
        shared, per_pixel = normal_equations(
            source.pixels, source.log_inv_depth, camera.lens, T_target_source.matrix, edge.terms, robust
        )
        per_pixel = per_pixel.take(matched, 0)
        relative_twist = LENS + 1 + POSE * index + np.arange(POSE)
        target_twist = LENS + _STATE * (index + 1) + np.arange(POSE)
        at = np.array([*relative_twist, *range(LENS), size])
        system[at[:-1, None], at] += shared
        coupling[:, relative_twist[0] : relative_twist[-1] + 1] = per_pixel[:, :POSE]
        summed += per_pixel[:, POSE:]
        to_local[relative_twist, LENS : LENS + POSE] = adjoint(T_target_source)
        to_local[relative_twist, target_twist] = -1
    coupling[:, :LENS] = summed[:, :LENS]
    coupling[:, size] = summed[:, -1]
    diagonal = np.maximum(summed[:, LENS], 0)  # rounding may make it negative for a match along an image edge
    source.depth_information = np.bincount(matched, diagonal, len(source.pixels)).astype(float)

    # The depth prior: on each pixel under a smooth L1 kernel, and on the offset and the spline.
    at = np.array([LENS, *range(local, size)])
    values = np.append(source.depth_offset, source.spline)
    basis = np.column_stack([np.ones(len(matched)), source.spline_basis[matched]])
    errors = (source.log_inv_depth - source.depth_prior)[matched] - basis @ values
    sigmas = source.prior_sigmas[matched]
    if source.has_sensor_depth:
        weights = 1 / (sigmas * np.hypot(sigmas, errors))
        information = np.full(len(at), _SENSOR_SIGMA) ** -2
    else:
        weights = 1 / (sigmas * np.hypot(sigmas, errors) * _CORRELATED_PIXELS)
        information = np.array([_OFFSET_SIGMA, *[_KNOT_SIGMA] * KNOTS**2]) ** -2
    weighted = weights[:, None] * basis
    system[at[:, None], at] += weighted.T @ basis + np.diag(information)
    system[at, size] += errors @ weighted - information * values
    coupling[:, LENS] = -weights
    coupling[:, local:size] = -weighted[:, 1:]
    coupling[:, size] -= weights * errors

    # Eliminate the pixels, and then the spline.
    roots = (diagonal + weights)[:, None] ** -0.5
    coupling *= roots
    system -= (coupling.T @ coupling)[:size]
    other_columns = np.delete(system, slice(local, size), 1)
    spline_columns = system[:, local:size]
    spline = np.linalg.solve(spline_columns[local:], other_columns[local:])
    schur = other_columns[:local] - spline_columns[:local] @ spline
    H = to_local.T @ schur[:, :local] @ to_local
    b = to_local.T @ schur[:, local]
    _add_scale_terms(source, H, b)
    return _Reduced(H, b, to_local, spline, (coupling * roots).astype(np.float32), matched)


def _back_substitute(source: MonoKeyframe, reduced: _Reduced, step: np.ndarray) -> None:
    """Update a keyframe's spline and depths, given the step in the unknowns of `reduced.H`."""
    local_step = reduced.to_local @ step
    spline_step = reduced.spline @ np.append(-local_step, 1)
    depth_step = reduced.pixels @ np.concatenate([-local_step, -spline_step, [1]], dtype=np.float32)
    adjusted = source.log_inv_depth[reduced.matched] + np.clip(depth_step, -_MAX_DEPTH_STEP, _MAX_DEPTH_STEP)
    source.spline = source.spline + spline_step
    source.log_inv_depth = source.corrected_prior()
    source.log_inv_depth[reduced.matched] = adjusted


def _add_scale_terms(source: MonoKeyframe, H: np.ndarray, b: np.ndarray) -> None:
    """Two keyframes must agree on a surface's depth. Under pure rotation, nothing else carries the scale along."""
    for index, (target, edge) in enumerate(source.edges.items(), 1):
        if edge.offset_difference is not None:
            at = LENS + POSE + _STATE * np.array([0, index])
            error = target.depth_offset - source.depth_offset - edge.offset_difference
            weight = 1 / (_OFFSET_DIFFERENCE_SIGMA**2 + error**2)  # Cauchy
            H[np.ix_(at, at)] += weight * np.array([[1, -1], [-1, 1]])
            b[at] += weight * np.array([error, -error])


def _motion_priors(
    free: Sequence[MonoKeyframe], slots: dict[MonoKeyframe, np.ndarray], fixed: np.ndarray
) -> list[_Block]:
    blocks = []
    for last in free:
        middle = last.previous
        if middle is None:
            continue
        rotations = np.concatenate([slots.get(keyframe, fixed)[:3] for keyframe in (middle, last)])
        blocks.append(_Block(rotations, *_rotation_prior(middle, last)))
        first = middle.previous
        if first is not None:
            shifts_and_offsets = np.concatenate([slots.get(keyframe, fixed)[3:] for keyframe in (first, middle, last)])
            blocks.append(_Block(shifts_and_offsets, *_constant_velocity_prior(first, middle, last)))
    return blocks


def _rotation_prior(first: MonoKeyframe, last: MonoKeyframe) -> tuple[np.ndarray, np.ndarray]:
    """H and b over two keyframes' rotations. Where flow does not constrain them, they keep the tracked one."""
    rotation = first.T_world_camera.rotation.T @ last.T_world_camera.rotation
    error = cv2.Rodrigues(last.tracked_rotation.T @ rotation)[0].ravel()
    J = np.hstack([-rotation.T, np.eye(3)])
    weight = 1 / (_ROTATION_SIGMA * np.hypot(_ROTATION_SIGMA, np.linalg.norm(error)))  # smooth L1
    return weight * J.T @ J, -weight * J.T @ error


def _constant_velocity_prior(
    first: MonoKeyframe, middle: MonoKeyframe, last: MonoKeyframe
) -> tuple[np.ndarray, np.ndarray]:
    """H and b over three keyframes' translations and depth offsets.

    With only a few vertical edges in view, nothing else tells a sidestep from a turn. The error is measured in the
    depth prior's units, or else shrinking the whole map would lessen it.
    """
    share = (middle.time - first.time) / (last.time - first.time)
    poses = [keyframe.T_world_camera for keyframe in (first, middle, last)]
    factors = np.exp(middle.depth_offset) * np.array([share - 1, 1, -share])
    error = factors @ [pose.position for pose in poses]
    J = np.hstack(
        [np.pad(factor * pose.rotation, ((0, 0), (0, 1))) for factor, pose in zip(factors, poses, strict=True)]
    )
    J[:, 7] = error  # by the middle keyframe's offset
    weight = 1 / (_VELOCITY_SIGMA * np.hypot(_VELOCITY_SIGMA, np.linalg.norm(error)))  # smooth L1
    return weight * J.T @ J, -weight * J.T @ error
