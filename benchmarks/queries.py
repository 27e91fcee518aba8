"""The time of a warm query, in a saved map and in one of ten copies of it side by side.

python benchmarks/queries.py RUN_FOLDER
"""

import copy
import sys
from dataclasses import replace
from time import perf_counter

import numpy as np
from common import print_table

from mavscout import Map, Pose, Search, load_map

COPIES = 10
APART = 40.0
"""m."""
TEXTS = (
    *("bed", "find me a toilet", "sofas", "冰箱", "a potted plant", "the green bed", "bathroom", "elephant", "guitar"),
    *("the chair in the kitchen", "the lamp next to the bed", "something to sit on", "the table nearest to the sofa"),
)


def repeated(home):
    """Each copy has pictures of its own, so that no crop is embedded for less than in a real map."""
    large = Map(home.config, home.perception, home.segments["sums"].shape[1])
    crops, anchors = [], {}
    for number in range(COPIES):
        first_id, first_submap, mark = number * len(home.segments), len(large.submaps), bytes([number])
        for submap in map(copy.copy, home.submaps):
            packed, footprint = submap.contents()
            submap.seal((packed, footprint._replace(ids=footprint.ids + first_id)))
            submap.time = len(large.submaps)
            anchors[submap.time] = Pose.from_yaw((number * APART, 0, 0), 0) @ submap.T_submap_anchor
            large.submaps.append(submap)
        for each in home.keyframes:
            changes = {"ids": each.ids + first_id, "submap": each.submap + first_submap, "picture": each.picture + mark}
            large.keyframes.append(replace(each, **changes))
        for own in home.objects.crops:
            photos = [replace(c.photo, jpeg=c.photo.jpeg + mark, submap=c.photo.submap + first_submap) for c in own]
            crops.append(tuple(crop._replace(photo=photo) for crop, photo in zip(own, photos, strict=True)))
    large.segments.restore({name: np.concatenate([rows] * COPIES) for name, rows in home.segments.arrays().items()})
    large.objects.restore(
        {name: np.concatenate([rows] * COPIES) for name, rows in home.objects.arrays().items()}, crops
    )
    large.objects["submaps"][:] += np.arange(COPIES, dtype=np.int32).repeat(len(home.objects)) * len(home.submaps)
    large.move_anchors(anchors.__getitem__)
    return large


def seconds(map, text):
    started = perf_counter()
    Search(map, text).findings()
    return perf_counter() - started


def main(folder):
    home = load_map(folder)
    seconds(home, "somewhere to wash")  # loads the models
    rows = []
    for name, map in {"ten copies": repeated(home), "the map": home}.items():
        first = seconds(map, "a door in a corridor")
        times = {text: seconds(map, text) for text in TEXTS}
        slowest = max(times, key=times.get)
        warm = f"{np.median(list(times.values())):.2f}", f"{times[slowest]:.2f}, {slowest}"
        rows.append([name, len(map.segments), len(map.objects), f"{first:.2f}", *warm])
    print_table(["map", "segments", "objects", "first query, s", "later ones: median, s", "longest, s"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
