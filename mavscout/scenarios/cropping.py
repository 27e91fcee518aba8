"""Cutting a scene down to a box."""

from dataclasses import replace

import numpy as np

from mavscout.core.mesh import Box, Mesh
from mavscout.scenarios.scene import Instance, Part, Scene

_SLACK = 1e-3
"""A surface that lies on the box is inside it (m)."""
_YARD, _YARD_SHARE = 5.0, 0.2
"""A terrace or balcony reaches no farther from the building than this (m), and has no more of the scene's surface."""


def confine(scene: Scene, box: Box) -> Scene:
    """Keep the robot in `box`. What lies outside stays ground truth, unless it is so large that it would swamp that."""
    cut = crop(scene, box)
    if cut is scene or not cut.instances or not box.grown(_YARD).contains(np.array(scene.bounds)).all():
        return cut
    if cut.mesh.areas.sum() < (1 - _YARD_SHARE) * scene.mesh.areas.sum():
        return cut
    return replace(scene, fence=cut.bounds)


def crop(scene: Scene, box: Box) -> Scene:
    """A warning names the objects that were cut or left out."""
    box = box.grown(_SLACK)
    if box.contains(np.array(scene.bounds)).all():
        return scene
    instances, changed = [], set()
    for instance in scene.instances:
        if not box.contains(np.array(instance.box)).all():
            changed.add(instance.label or "(no label)")
            parts = (_crop(part, box) for part in instance.parts)
            instance = Instance(instance.label, tuple(part for part in parts if len(part.faces)))
        instances += [instance] if instance.parts else []
    low, high = (np.round(corner, 1).tolist() for corner in box)
    warning = f"what lies outside the building's box, {low} to {high}, is cut from: {', '.join(sorted(changed))}"
    return replace(scene, instances=tuple(instances), warnings=(*scene.warnings, warning))


def _crop(part: Part, box: Box) -> Part:
    part = part.select(Mesh(part.vertices, part.faces).touching(box))
    for axis in range(3):
        part = _clip(part, part.vertices[:, axis] - box.low[axis])
        part = _clip(part, box.high[axis] - part.vertices[:, axis])
    return part


def _clip(part: Part, depths: np.ndarray) -> Part:
    """What lies where `depths`, a signed distance for each vertex, is not negative."""
    inside = (depths >= 0)[part.faces]
    if inside.all():
        return part
    counts = inside.sum(1)
    cut = (counts == 1) | (counts == 2)
    tip = counts[cut] == 1
    # Each cut face is turned to begin with the corner that is alone on its side, and gains a point on two edges.
    alone = (inside[cut] == tip[:, None]).argmax(1)
    a, b, c = np.take_along_axis(part.faces[cut], (alone[:, None] + np.arange(3)) % 3, axis=1).T
    starts, ends = np.r_[a, a], np.r_[b, c]
    shares = (depths[starts] / (depths[starts] - depths[ends]))[:, None]
    ab, ac = len(depths) + np.arange(len(starts)).reshape(2, -1)
    faces = np.vstack([part.faces[counts == 3], np.c_[a, ab, ac][tip], np.c_[ab, b, c][~tip], np.c_[ab, c, ac][~tip]])

    def extended(rows: np.ndarray) -> np.ndarray:
        return np.vstack([rows, rows[starts] + shares * (rows[ends] - rows[starts])])

    normals, uv, colours = (None if rows is None else extended(rows) for rows in (part.normals, part.uv, part.colours))
    return Part(extended(part.vertices), faces, part.material, normals, uv, colours).select(np.arange(len(faces)))
