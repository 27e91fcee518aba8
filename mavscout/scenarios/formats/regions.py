"""A room from the objects in it, for HM3D, whose regions have neither a name nor an outline."""

import cv2
import numpy as np

from mavscout.scenarios.scene import Instance, Room, Scene

_TELLTALES = {
    "bedroom": {"bed"},
    "bathroom": {"toilet", "bathtub", "bath", "bath_tub", "shower", "shower_cabin", "shower_wall", "bidet"},
    "kitchen": {"oven", "stove", "oven_and_stove", "dishwasher", "kitchen_counter", "kitchen_cabinet"},
    "living_room": {"couch", "sofa"},
    "dining_room": {"dining_table"},
    "laundry_room": {"washing_machine", "washer_dryer", "clothes_dryer"},
    "garage": {"car", "garage_door"},
}
"""The first kind of room that has one of its objects names the region."""
_CELL = 0.04
_GAP = 11
"""Holes in the scan of up to this many cells are closed."""
_MAX_SAMPLES = 1_000_000


def room_around(instances: tuple[Instance, ...]) -> Room | None:
    """The outline is that of the largest connected patch that the objects cover, from above."""
    mesh = Scene("", instances).mesh
    points, _ = mesh.sample(min(2 / _CELL**2, _MAX_SAMPLES / (mesh.areas.sum() + 1)), np.random.default_rng(0))
    if len(points) < 100 or np.ptp(points, axis=0).max() > 500:
        return None
    origin = points[:, :2].min(0) - _GAP * _CELL
    x, y = np.round((points[:, :2] - origin) / _CELL).astype(int).T
    plan = np.zeros((y.max() + _GAP + 1, x.max() + _GAP + 1), np.uint8)
    plan[y, x] = 1
    closed = cv2.morphologyEx(plan, cv2.MORPH_CLOSE, np.ones((_GAP, _GAP), np.uint8))
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    polygon = origin + _CELL * max(outlines, key=cv2.contourArea).reshape(-1, 2)
    floor, ceiling = np.percentile(points[:, 2], [0.5, 99.5])
    if len(polygon) < 3 or ceiling <= floor:
        return None
    labels = {instance.label for instance in instances}
    kind = next((kind for kind, telltales in _TELLTALES.items() if labels & telltales), "room")
    return Room(label=kind, floor=floor, height=ceiling - floor, polygon=polygon.round(3).tolist())
