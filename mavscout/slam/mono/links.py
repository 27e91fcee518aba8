"""Edges between two keyframes: measuring them, and telling whether they are sound."""

from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import back_project, exp
from mavscout.slam.mono.adjustment import align
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import flow_prior, semantic_matches
from mavscout.slam.mono.flow import Flow, match
from mavscout.slam.mono.keyframe import Edge, Keyframe, in_view
from mavscout.slam.mono.patches import Matches, certainty, misfit
from mavscout.slam.mono.stability import alphas_of, kernel_of

SURE = 25.0
"""Support that unrelated views do not reach by chance."""
LOOSE = 10.0
"""Before depth is adjusted, a match within this many standard deviations fits."""


class Link(NamedTuple):
    """What flow says of a new keyframe, as seen from an old one."""

    forth: Matches
    back: Matches
    T_world_camera: Pose
    support: float
    """The summed certainty of the matches that fit that pose..."""
    share: float
    """...and its share of what the old keyframe's texture in view could give."""


def measure(old: Keyframe, new: Keyframe, guess: Pose, camera: Camera, flow: Flow, config: MonoConfig) -> Link:
    """`guess` is at the new keyframe's pose, in the old one's world."""
    T_world_old = new.T_world_camera @ guess.inverse() @ old.T_world_camera
    induced = old.induced_flow(guess, camera), new.induced_flow(T_world_old, camera)
    priors = [flow_prior(old, new, induced[0]), flow_prior(new, old, induced[1])]
    forth, back = match(flow, [old.grey, new.grey], [old.pixels, new.pixels], priors, [k.trust for k in (old, new)])
    pose = locate(guess, [(old, forth)], camera, config)
    return Link(forth, back, pose, *support(old, forth, pose, camera))


def locate(guess: Pose, views: list[tuple[Keyframe, Matches]], camera: Camera, config: MonoConfig) -> Pose:
    """The pose that fits these keyframes' matches best, under a kernel that starts wide and narrows."""
    weighted = [(keyframe, matches, alphas_of(keyframe.stability, config)) for keyframe, matches in views]
    return align(guess, weighted, camera, [kernel_of(config, widen) for widen in (8, 4, 2, 2, 1, 1)])


def support(keyframe: Keyframe, matches: Matches, T_world_camera: Pose, camera: Camera) -> tuple[float, float]:
    landings = keyframe.seen_from(T_world_camera, camera)
    fitting = float(certainty(matches)[misfit(matches, landings) < LOOSE].sum())
    return fitting, fitting / (float((keyframe.texture * keyframe.trust)[in_view(landings, camera)].sum()) + 1)


def join(old: Keyframe, new: Keyframe, link: Link, config: MonoConfig) -> None:
    for source, target, matches in ((old, new, link.forth), (new, old, link.back)):
        source.edges[target] = Edge.of(matches, alphas_of(source.stability, config))


def overlap(old: Keyframe, new: Keyframe, camera: Camera) -> float:
    return float(in_view(old.seen_from(new.T_world_camera, camera), camera).mean())


def recognise(old: Keyframe, new: Keyframe, camera: Camera) -> Pose | None:
    """The new keyframe's pose in the old one's world, from their embeddings alone, if enough of those agree."""
    places, sure = semantic_matches(old, new)
    chosen = sure * old.trust > 0.3
    if chosen.sum() < 30:
        return None
    points = back_project(camera, old.centres, np.exp(-old.surface().ravel()))[chosen]
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    found, turn, shift, agreeing = cv2.solvePnPRansac(
        points, places[chosen], matrix, np.zeros(4), reprojectionError=camera.width / 30, flags=cv2.SOLVEPNP_SQPNP
    )
    if not found or len(agreeing) < max(25, 0.4 * len(points)):
        return None
    return old.T_world_camera @ Pose(exp(np.r_[turn.ravel(), 0, 0, 0]).rotation, shift.ravel()).inverse()
