"""What `mavscout scene` shows: a scene's facts, and its storeys from above."""

from collections import Counter
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.mapping.volumes.storeys import floor_heights
from mavscout.scenarios.cropping import crop
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene, Start

_PIXELS = 1200
"""Along the plan's longer side."""
_CUT = 1.7
"""Above the floor (m)."""
_MOST_STOREYS = 6
_WALL, _ROOM, _START = (40, 44, 52), "#1469e6", "#e12846"


def facts(scene: Scene, start: Start | None) -> dict[str, Any]:
    return {
        "scene": scene.name,
        "size": scene.bounds.size.round(3).tolist(),
        "bounds": np.round(scene.bounds, 3).tolist(),
        "triangles": len(scene.mesh.faces),
        "labels": dict(sorted(Counter(instance.label for instance in scene.instances if instance.label).items())),
        "rooms": dict(sorted(Counter(room.label for room in scene.rooms).items())),
        "start": start and start.model_dump(mode="json"),
        "warnings": list(scene.warnings),
    }


def plan(scene: Scene, start: Start | None) -> Figure:
    """A panel for each storey, with its ceiling cut away, its rooms outlined and the start marked."""
    box, storeys = scene.bounds.grown(0.2), _storeys(scene)
    width, height = 11 * np.maximum(box.size[:2] / box.size[:2].max(), 0.3)
    figure = Figure((width + 1, (height + 0.8) * len(storeys)), layout="constrained")
    for axes, (floor, low, high) in zip(figure.subplots(len(storeys), squeeze=False)[:, 0], storeys, strict=True):
        image = _from_above(
            scene, Box(np.append(box.low[:2], max(low, box.low[2])), np.append(box.high[:2], floor + _CUT))
        )
        axes.imshow(image, extent=(box.low[0], box.high[0], box.low[1], box.high[1]))
        axes.set(xlabel="x (m)", ylabel="y (m)", title=f"floor at z = {floor:.1f} m")
        for room in scene.rooms:
            if low < room.floor + 0.5 <= high:
                axes.add_patch(Polygon(room.polygon, fill=False, edgecolor=_ROOM))
                x, y, _ = room.box.centre
                axes.text(x, y, room.label, color=_ROOM, ha="center", bbox={"color": "white", "alpha": 0.8, "pad": 1})
        if start and low < start.position[2] <= high:
            axes.plot(*start.position[:2], "o", color=_START, markeredgecolor="white", markersize=11)
            axes.quiver(*start.position[:2], np.cos(start.yaw), np.sin(start.yaw), color=_START, width=0.004)
    return figure


def _storeys(scene: Scene) -> list[tuple[float, float, float]]:
    """The floors that have room above them. Each begins a little under its floor, which a scan never has level."""
    found = [floor for floor in floor_heights(scene.mesh) if floor + _CUT < scene.bounds.high[2]]
    floors = found[:_MOST_STOREYS] or [scene.bounds.low[2]]
    edges = [-np.inf, *(floor - 0.2 for floor in floors[1:]), np.inf]
    return list(zip(floors, edges, edges[1:], strict=False))


def _from_above(scene: Scene, box: Box) -> np.ndarray:
    """Through a long lens, which is as good as parallel. Walls are edge on, so they are inked where they were cut."""
    scale, distance = _PIXELS / box.size[:2].max(), 40 * box.size[:2].max()
    width, height = np.maximum(box.size[:2] * scale, 1).astype(int).tolist()
    if not (storey := crop(scene, box)).instances:
        return np.full((height, width, 3), 255, np.uint8)
    camera = Camera(width, height, scale * distance, scale * distance, (width - 1) / 2, (height - 1) / 2)
    eye = Pose(np.diag([1.0, -1, -1]), np.append(box.centre[:2], box.high[2] - _CUT + distance))
    image, _, faces = Renderer(storey).render(camera, eye)
    image[faces < 0] = 255
    rows, columns = np.indices((height, width)).reshape(2, -1) + 0.5
    at_cut = np.column_stack(
        [box.low[0] + columns / scale, box.high[1] - rows / scale, np.full(len(rows), box.high[2])]
    )
    image[np.isfinite(storey.proximity.distance(at_cut, 1.5 / scale)).reshape(height, width)] = _WALL
    return image
