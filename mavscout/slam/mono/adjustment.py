"""Dense bundle adjustment of poses, nearness and intrinsics, by Gauss-Newton with the Schur complement.

A pixel's nearness appears only in its own keyframe's edges, so each keyframe eliminates its pixels, and then its
spline, by itself. What is left has seven unknowns a keyframe, a twist and the depth prior's offset, and the lens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import adjoint, exp, nearest_rotation
from mavscout.slam.mono.keyframe import KNOTS, Keyframe
from mavscout.slam.mono.projection import LENS, POSE, SHARED, Terms, normal_equations
from mavscout.slam.mono.robust import Kernel

_STATE = POSE + 1
_OFFSET, _BEND, _STEP = 0.2, 0.03, 0.02
"""Standard deviations of nearness: of a network's scale, of a knot, and of `Edge.step`."""
_FIXED = 1e-4
"""The first two, where depth is measured."""
_FOCAL, _CENTRE = 0.2, 0.003
"""Of the focal length's logarithm, and of the principal point as a share of the image's width."""
_DAMPING = np.array([1e3, 1e3, 1e3, 1e2, 1e2, 1e2, 1.0])
"""What the images leave open stays as it was: as if known to 2 degrees and 10 cm in each step."""

_SWERVE, _TURN = 0.002, 0.002
"""How far a keyframe lies from even motion between its neighbours (m), and from its tracked rotation (rad), on the
scale of the flow's confidence."""
_GUESS = np.repeat([0.02, 0.003], 3) ** -2
"""What they leave open of one camera's pose stays as guessed: as if known to a degree and 3 mm."""
_ALIKE = 25.0
"""About this many pixels share an error of the depth network."""


class _Reduced(NamedTuple):
    """One keyframe's terms over the lens, its own state and its targets' states, and how its own unknowns follow."""

    hessian: np.ndarray
    descent: np.ndarray
    to_local: np.ndarray
    bends: np.ndarray
    """The step of the spline is `bends @ (*-local step, 1)`..."""
    pixels: np.ndarray
    """...and that of the pixels is `pixels @ (*-local step, *-spline's step, 1)`..."""
    matched: np.ndarray
    """...for these. The others keep to their prior."""


def adjust(free: Sequence[Keyframe], camera: Camera, guess: Camera | None, robust: Kernel) -> tuple[Camera, float]:
    """One step for the `free` keyframes, and for the lens if there is a `guess` to draw it toward.

    Returns the camera, and the standard deviation of its focal length as a share.
    """
    size = LENS + _STATE * len(free)
    slots = {keyframe: LENS + _STATE * index + np.arange(_STATE) for index, keyframe in enumerate(free)}
    sources = dict.fromkeys([*free, *(target for keyframe in free for target in keyframe.edges)])
    lens, held = np.arange(LENS) if guess else np.full(LENS, size), np.full(_STATE, size)  # slot `size` is dropped
    places = [np.concatenate([lens, *(slots.get(k, held) for k in (source, *source.edges))]) for source in sources]
    parts = [_reduce(source, camera, robust) for source in sources]
    terms = [(at, part.hessian, part.descent) for at, part in zip(places, parts, strict=True)]
    for last in free:
        if last.before:
            at = np.concatenate([slots.get(keyframe, held)[:3] for keyframe in (last.before, last)])
            terms.append((at, *_turning(last.before, last)))
        if (middle := last.before) and (first := middle.before):
            at = np.concatenate([slots.get(keyframe, held)[3:] for keyframe in (first, middle, last)])
            terms.append((at, *_steadiness(first, middle, last)))

    indices, hessians, descents = zip(*terms, strict=True)
    rows, columns = (np.concatenate([spread(at, len(at)) for at in indices]) for spread in (np.repeat, np.tile))
    hessian = coo_array((np.concatenate([block.ravel() for block in hessians]), (rows, columns)), (size + 1,) * 2)
    descent = np.bincount(np.concatenate(indices), np.concatenate(descents), size + 1)[:size]
    stiffness = 1 / np.array([_FOCAL, _CENTRE * camera.width, _CENTRE * camera.width]) ** 2
    if guess:
        descent[:LENS] += stiffness * (np.log(guess.fx / camera.fx), guess.cx - camera.cx, guess.cy - camera.cy)
    solver = splu((hessian.tocsc()[:size, :size] + diags_array(np.r_[stiffness, np.tile(_DAMPING, len(free))])).tocsc())
    step = np.append(solver.solve(descent), 0)
    step /= max(abs(step[0]) / 0.15, 1)

    for keyframe, at in slots.items():
        keyframe.T_world_camera = keyframe.T_world_camera @ exp(step[at[:POSE]])
        keyframe.offset += step[at[POSE]]
    for source, at, part in zip(sources, places, parts, strict=True):
        local = part.to_local @ step[at]
        bend = part.bends @ np.append(-local, 1)
        change = np.clip(part.pixels @ np.concatenate([-local, -bend, [1]], dtype=np.float32), -0.5, 0.5)
        source.bends, moved = source.bends + bend, source.nearness[part.matched] + change
        source.nearness = source.fitted()
        source.nearness[part.matched] = moved
    zoom = float(np.exp(step[0]))
    camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=camera.cx + step[1], cy=camera.cy + step[2])
    return camera, float(np.sqrt(abs(solver.solve(np.eye(size, 1))[0, 0])))


def _reduce(source: Keyframe, camera: Camera, robust: Kernel) -> _Reduced:
    """The local unknowns are the lens, the offset and each edge's relative twist, and then the spline."""
    count = LENS + 1 + POSE * len(source.edges)
    size = count + KNOTS**2
    matched = np.flatnonzero(sum((edge.is_matched for edge in source.edges.values()), np.zeros(len(source.pixels))))
    system, coupling = np.zeros((size, size + 1)), np.zeros((len(matched), size + 1))
    to_local, common = np.zeros((count, LENS + _STATE * (1 + len(source.edges)))), np.zeros((len(matched), LENS + 2))
    to_local[:LENS, :LENS], to_local[LENS, LENS + POSE] = np.eye(LENS), 1
    for index, (target, edge) in enumerate(source.edges.items()):
        T_target_source = target.T_world_camera.inverse() @ source.T_world_camera
        shared, own = normal_equations(
            source.pixels, source.nearness, camera.lens, T_target_source.matrix, edge.terms, robust
        )
        twist, theirs = LENS + 1 + POSE * index + np.arange(POSE), LENS + _STATE * (index + 1) + np.arange(POSE)
        at, own = np.array([*twist, *range(LENS), size]), own.take(matched, 0)
        system[at[:-1, None], at] += shared
        coupling[:, twist[0] : twist[-1] + 1] = own[:, :POSE]
        common += own[:, POSE:]
        to_local[twist, LENS : LENS + POSE], to_local[twist, theirs] = adjoint(T_target_source), -1
    coupling[:, :LENS], coupling[:, size] = common[:, :LENS], common[:, -1]
    diagonal = np.maximum(common[:, LENS], 0)  # along an image's edge, rounding may leave less than no information
    source.triangulated = np.bincount(matched, diagonal, len(source.pixels)).astype(float)

    basis, spreads = np.column_stack([np.ones(len(matched)), source.basis[matched]]), source.spreads[matched]
    values, at = np.append(source.offset, source.bends), np.array([LENS, *range(count, size)])
    errors = (source.nearness - source.prior)[matched] - basis @ values
    weights = 1 / (spreads * np.hypot(spreads, errors) * (1 if source.measured else _ALIKE))  # smooth L1
    stiffness = np.full(len(at), _FIXED) ** -2 if source.measured else np.array([_OFFSET, *[_BEND] * KNOTS**2]) ** -2
    weighted = weights[:, None] * basis
    system[at[:, None], at] += weighted.T @ basis + np.diag(stiffness)
    system[at, size] += errors @ weighted - stiffness * values
    coupling[:, LENS], coupling[:, count:size] = -weights, -weighted[:, 1:]
    coupling[:, size] -= weights * errors

    roots = (diagonal + weights)[:, None] ** -0.5
    coupling *= roots
    system -= (coupling.T @ coupling)[:size]
    kept, splined = np.delete(system, slice(count, size), 1), system[:, count:size]
    bends = np.linalg.solve(splined[count:], kept[count:])
    reduced = kept[:count] - splined[:count] @ bends
    hessian, descent = to_local.T @ reduced[:, :count] @ to_local, to_local.T @ reduced[:, count]
    _tie_offsets(source, hessian, descent)
    return _Reduced(hessian, descent, to_local, bends, (coupling * roots).astype(np.float32), matched)


def _tie_offsets(source: Keyframe, hessian: np.ndarray, descent: np.ndarray) -> None:
    """Two views of a surface agree on its depth. While the camera only turns, nothing else carries the scale along."""
    for index, (target, edge) in enumerate(source.edges.items(), 1):
        if edge.step is not None:
            error, at = target.offset - source.offset - edge.step, LENS + POSE + _STATE * np.array([0, index])
            weight = 1 / (_STEP**2 + error**2)
            hessian[np.ix_(at, at)] += weight * np.array([[1, -1], [-1, 1]])
            descent[at] += weight * np.array([error, -error])


def _turning(first: Keyframe, last: Keyframe) -> tuple[np.ndarray, np.ndarray]:
    """Where no flow holds two keyframes together, they keep the turn that was tracked between them."""
    turn = first.T_world_camera.rotation.T @ last.T_world_camera.rotation
    error, J = cv2.Rodrigues(last.turn.T @ turn)[0].ravel(), np.hstack([-turn.T, np.eye(3)])
    weight = 1 / (_TURN * np.hypot(_TURN, np.linalg.norm(error)))  # smooth L1
    return weight * J.T @ J, -weight * J.T @ error


def _steadiness(first: Keyframe, middle: Keyframe, last: Keyframe) -> tuple[np.ndarray, np.ndarray]:
    """The camera tends to keep its velocity. With a few upright edges in view, only this tells a sidestep from a turn.

    Returns the Hessian and the descent direction over the three keyframes' shifts and offsets. The swerve is measured
    in the depth prior's units, or else shrinking the whole map would lessen it.
    """
    share = (middle.time - first.time) / (last.time - first.time)
    poses = [keyframe.T_world_camera for keyframe in (first, middle, last)]
    factors = np.exp(middle.offset) * np.array([share - 1, 1, -share])
    error = factors @ [pose.position for pose in poses]
    J = np.hstack(
        [np.pad(factor * pose.rotation, ((0, 0), (0, 1))) for factor, pose in zip(factors, poses, strict=True)]
    )
    J[:, 7] = error
    weight = 1 / (_SWERVE * np.hypot(_SWERVE, np.linalg.norm(error)))  # smooth L1
    return weight * J.T @ J, -weight * J.T @ error


def align(
    T_world_camera: Pose,
    views: Sequence[tuple[Keyframe, Terms]],
    camera: Camera,
    kernels: Sequence[Kernel],
) -> Pose:
    """The pose at which keyframes' pixels land on their matches. One step for each kernel."""
    moved = np.zeros(POSE)
    for robust in kernels:
        system = np.column_stack([np.diag(_GUESS), -_GUESS * moved])
        for keyframe, terms in views:
            T = (T_world_camera.inverse() @ keyframe.T_world_camera).matrix
            shared, _ = normal_equations(keyframe.pixels, keyframe.nearness, camera.lens, T, terms, robust)
            system += shared[:POSE, [*range(POSE), SHARED]]
        step = np.linalg.solve(system[:, :POSE], system[:, POSE])
        T_world_camera, moved = T_world_camera @ exp(-step), moved + step
    # Poses are chained to and fro from frame to frame, which would multiply the rounding in their rotations.
    return Pose(nearest_rotation(T_world_camera.rotation), T_world_camera.position)
