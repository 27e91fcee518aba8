"""Edges between two keyframes: measuring them, and telling whether they are sound."""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import back_project, resect
from mavscout.slam.mono.adjustment import align
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import flow_prior, semantic_matches
from mavscout.slam.mono.flow import Flow, match
from mavscout.slam.mono.keyframe import Edge, Keyframe, in_view
from mavscout.slam.mono.patches import Matches, certainty, misfit
from mavscout.slam.mono.stability import kernel_of, terms_of

SURE = 25.0
"""Support that unrelated views do not reach by chance."""
LOOSE = 10.0
"""Before depth is adjusted, a match within this many standard deviations fits."""
_MOST_SAY = 5.0
"""In a pose, no region counts for more than this much certainty, so that one patterned shirt cannot outvote a room."""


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
    shown = [np.minimum(3 * keyframe.weights, keyframe.trust) for keyframe in (old, new)]
    forth, back = match(flow, [old.grey, new.grey], [old.pixels, new.pixels], priors, shown)
    pose = locate(guess, [(old, forth)], camera, config)
    return Link(forth, back, pose, *support(old, forth, pose, camera))


def locate(guess: Pose, views: list[tuple[Keyframe, Matches]], camera: Camera, config: MonoConfig) -> Pose:
    """The pose that fits these keyframes' matches best, under a kernel that starts wide and narrows."""
    weighted = []
    for keyframe, matches in views:
        terms = terms_of(keyframe.allowing(matches, guess, camera)[0], keyframe.stability, config)
        says = np.bincount(keyframe.regions, certainty(terms.flow))[keyframe.regions]
        weighted.append((keyframe, terms._replace(heights=terms.heights / np.maximum(says / _MOST_SAY, 1))))
    return align(guess, weighted, camera, [kernel_of(config, widen) for widen in (8, 4, 2, 2, 1, 1)])


def support(keyframe: Keyframe, matches: Matches, T_world_camera: Pose, camera: Camera) -> tuple[float, float]:
    loose, landings = keyframe.allowing(matches, T_world_camera, camera)
    fitting = float((keyframe.weights * certainty(matches))[misfit(loose, landings) < LOOSE].sum())
    return fitting, fitting / (float((keyframe.weights * keyframe.texture)[in_view(landings, camera)].sum()) + 1)


def join(old: Keyframe, new: Keyframe, link: Link, config: MonoConfig) -> None:
    for source, target, matches in ((old, new, link.forth), (new, old, link.back)):
        source.edges[target] = Edge(terms_of(matches, source.stability, config))


def overlap(old: Keyframe, new: Keyframe, camera: Camera) -> float:
    return float(in_view(old.seen_from(new.T_world_camera, camera), camera).mean())


def recognise(old: Keyframe, new: Keyframe, camera: Camera) -> Pose | None:
    """The new keyframe's pose in the old one's world, from their embeddings alone, if enough of those agree."""
    places, sure = semantic_matches(old, new, old.centres)
    chosen = sure * old.weights > 0.3
    points = back_project(camera, old.centres, np.exp(-old.surface().ravel()))[chosen]
    T_old_new = resect(camera, points, places[chosen], camera.width / 30, max(25, 0.4 * len(points)))
    return T_old_new and old.T_world_camera @ T_old_new
