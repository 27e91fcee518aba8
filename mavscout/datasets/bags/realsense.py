"""What the RealSense SDK keeps in topics of its own: it writes no tf, and its depth unit can be set."""

from pathlib import PurePosixPath

import numpy as np

from mavscout.datasets.bags.bag import Bag, pose_row
from mavscout.datasets.poses import from_rows, is_unit


def depth_scale(bag: Bag, images: str) -> float | None:
    topic = f"{PurePosixPath(images).parent.parent.parent}/option/Depth Units/value"
    metres = bag.first(topic).data if topic in bag.topics("Float32") else 0
    return float(f"{1 / metres:.6g}") if metres > 0 else None


def T_depth_colour(bag: Bag, depth: str, colour: str) -> np.ndarray | None:
    """Each stream's `tf/N` takes points from the reference of its group N to the stream."""
    for group in bag.topics("Transform"):
        stream, _, number = group.rpartition("/tf/")
        topics = group, f"{colour.removesuffix('/image/data')}/tf/{number}"
        if depth == f"{stream}/image/data" and topics[1] in bag.topics("Transform"):
            rows = np.array([pose_row(bag.first(topic)) for topic in topics])
            if is_unit(rows[:, 3:]).all():
                T_depth_reference, T_colour_reference = from_rows(rows)
                return T_depth_reference @ np.linalg.inv(T_colour_reference)
    return None
