"""Dense bundle adjustment of poses, nearness and intrinsics, by Gauss-Newton with the Schur complement.

A pixel's nearness appears only in its own keyframe's edges, so each keyframe eliminates its pixels, and then its
spline, by itself. What is left has seven unknowns a keyframe, a twist and the depth prior's offset, and the lens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import adjoint, exp, nearest_rotation
from mavscout.slam.mono.keyframe import KNOTS, Keyframe
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.projection import LENS, POSE, SHARED, linearise, normal_equations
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

_SWERVE = 0.002
"""How far a keyframe lies from even motion between its neighbours (m), on the scale of the flow's confidence."""
_GUESS = 0.02**-2
"""What they leave open of one camera's pose stays as guessed: as if known to a degree and 2 cm."""


class _Reduced(NamedTuple):
    """One keyframe's terms over the lens, its own state and its targets' states, and how its own unknowns follow."""

    hessian: np.ndarray
    descent: np.ndarray
    to_local: np.ndarray
    bends: np.ndarray
    """The step of the spline is `bends @ (*-local step, 1)`..."""
    pixels: np.ndarray
    """...and that of the pixels is `pixels @ (*-local step, *-spline's step, 1)`."""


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

    for source, at, part in zip(sources, places, parts, strict=True):
        local = part.to_local @ step[at]
        bend = part.bends @ np.append(-local, 1)
        source.bends = source.bends + bend
        source.nearness = source.nearness + np.clip(part.pixels @ np.r_[-local, -bend, 1], -0.5, 0.5)
    for keyframe, at in slots.items():
        keyframe.T_world_camera = keyframe.T_world_camera @ exp(step[at[:POSE]])
        keyframe.offset += step[at[POSE]]
    zoom = float(np.exp(step[0]))
    camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=camera.cx + step[1], cy=camera.cy + step[2])
    return camera, float(np.sqrt(abs(solver.solve(np.eye(size, 1))[0, 0])))


def _reduce(source: Keyframe, camera: Camera, robust: Kernel) -> _Reduced:
    """The local unknowns are the lens, the offset and each edge's relative twist, and then the spline."""
    count = LENS + 1 + POSE * len(source.edges)
    size = count + KNOTS**2
    system, coupling = np.zeros((size, size + 1)), np.zeros((len(source.pixels), size + 1))
    to_local, diagonal = np.zeros((count, LENS + _STATE * (1 + len(source.edges)))), np.zeros(len(source.pixels))
    to_local[:LENS, :LENS], to_local[LENS, LENS + POSE] = np.eye(LENS), 1
    for index, (target, edge) in enumerate(source.edges.items()):
        T_target_source = target.T_world_camera.inverse() @ source.T_world_camera
        landings, J = linearise(source.pixels, source.nearness, camera, T_target_source)
        shared, own = normal_equations(landings, J, edge.flow, edge.look, edge.alphas, robust)
        twist, theirs = LENS + 1 + POSE * index + np.arange(POSE), LENS + _STATE * (index + 1) + np.arange(POSE)
        at = np.r_[twist, :LENS]
        system[np.ix_(at, np.append(at, size))] += shared
        coupling[:, twist[0] : twist[-1] + 1] = own[:, :POSE]
        coupling[:, :LENS] += own[:, POSE:SHARED]
        coupling[:, size] += own[:, -1]
        diagonal += own[:, SHARED]
        to_local[twist, LENS : LENS + POSE], to_local[twist, theirs] = adjoint(T_target_source), -1
    source.triangulated = diagonal.copy()

    basis = np.column_stack([np.ones(len(diagonal)), source.spline(source.pixels)])
    values, at = np.append(source.offset, source.bends), np.r_[LENS, count:size]
    errors = source.nearness - source.prior - basis @ values
    weights = 1 / (source.spreads * np.hypot(source.spreads, errors))  # smooth L1
    stiffness = np.full(len(at), _FIXED) ** -2 if source.measured else np.r_[_OFFSET, [_BEND] * KNOTS**2] ** -2
    system[np.ix_(at, at)] += basis.T * weights @ basis + np.diag(stiffness)
    system[at, size] += basis.T @ (weights * errors) - stiffness * values
    coupling[:, at] = -weights[:, None] * basis
    coupling[:, size] -= weights * errors

    pixels = coupling / (diagonal + weights)[:, None]
    system -= coupling[:, :size].T @ pixels
    kept, splined = np.delete(system, slice(count, size), 1), system[:, count:size]
    bends = np.linalg.solve(splined[count:], kept[count:])
    reduced = kept[:count] - splined[:count] @ bends
    hessian, descent = to_local.T @ reduced[:, :count] @ to_local, to_local.T @ reduced[:, count]
    _tie_offsets(source, hessian, descent)
    return _Reduced(hessian, descent, to_local, bends, pixels.astype(np.float32))


def _tie_offsets(source: Keyframe, hessian: np.ndarray, descent: np.ndarray) -> None:
    """Two views of a surface agree on its depth. While the camera only turns, nothing else carries the scale along."""
    for index, (target, edge) in enumerate(source.edges.items(), 1):
        if edge.step is not None:
            error, at = target.offset - source.offset - edge.step, LENS + POSE + _STATE * np.array([0, index])
            weight = 1 / (_STEP**2 + error**2)
            hessian[np.ix_(at, at)] += weight * np.array([[1, -1], [-1, 1]])
            descent[at] += weight * np.array([error, -error])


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
    views: Sequence[tuple[Keyframe, Matches, np.ndarray]],
    camera: Camera,
    kernels: Sequence[Kernel],
) -> Pose:
    """The pose at which keyframes' pixels land on their matches, given their alphas. One step for each kernel."""
    moved = np.zeros(POSE)
    for robust in kernels:
        system = np.column_stack([_GUESS * np.eye(POSE), -_GUESS * moved])
        for keyframe, matches, alphas in views:
            T_target_source = T_world_camera.inverse() @ keyframe.T_world_camera
            landings, J = linearise(keyframe.pixels, keyframe.nearness, camera, T_target_source)
            shared, _ = normal_equations(landings, J, matches, np.zeros_like(matches), alphas, robust)
            system += shared[:POSE, np.r_[:POSE, SHARED]]
        step = np.linalg.solve(system[:, :POSE], system[:, POSE])
        T_world_camera, moved = T_world_camera @ exp(-step), moved + step
    # Poses are chained to and fro from frame to frame, which would multiply the rounding in their rotations.
    return Pose(nearest_rotation(T_world_camera.rotation), T_world_camera.position)
