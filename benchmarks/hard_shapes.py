"""Small scenes that are hard to fly: narrow doors, hatches, shafts, poles, wires, a maze and a long corridor.

Each is a closed box with things in it, turned by a random yaw so that nothing lines up with the voxels.
"""

import numpy as np
import trimesh

from mavscout.core.pose import Pose
from mavscout.scenarios.scene import Instance, Material, Part, Scene, Start

HEIGHT = 2.4


def door(rng):
    width, left, thickness = rng.uniform(0.5, 0.9), rng.uniform(0.4, 1.6), rng.uniform(0.05, 0.3)
    near, far = 3.0, 3.0 + thickness
    walls = [((near, 0, 0), (far, left, HEIGHT)), ((near, left + width, 0), (far, 3, HEIGHT))]
    return (6, 3, HEIGHT), [*walls, ((near, left, 2), (far, left + width, HEIGHT))]


def hatch(rng, thickness=0.3):
    x, y = rng.uniform(1.5, 1.7, 2)
    right, back = np.add((x, y), rng.uniform(0.7, 1.3, 2))
    around = [((0, 0), (x, 3)), ((right, 0), (3, 3)), ((x, 0), (right, y)), ((x, back), (right, 3))]
    return (3, 3, 2 * HEIGHT + thickness), [((*low, HEIGHT), (*high, HEIGHT + thickness)) for low, high in around]


def shaft(rng):
    return hatch(rng, rng.uniform(1, 2))


def poles(rng):
    places = rng.uniform((2, 0.2), (5.5, 3.3), (8, 2))
    return (6, 3.5, HEIGHT), [((x, y, 0), (x + 0.02, y + 0.02, HEIGHT)) for x, y in places]


def wires(rng):
    places = rng.uniform((2, 0.7), (5.5, 1.8), (5, 2))
    return (6, 3.5, HEIGHT), [((x, 0, z), (x + 0.01, 3.5, z + 0.01)) for x, z in places]


def maze(rng):
    walls = []
    for n, x in enumerate((2.0, 3.3, 4.6)):
        gap = rng.uniform(0.8, 1.2)
        walls.append(((x, gap * (n % 2), 0), (x + 0.1, 3.5 - gap * (1 - n % 2), HEIGHT)))
    return (6, 3.5, HEIGHT), walls


def corridor(rng):
    return (rng.uniform(12, 20), rng.uniform(1.4, 1.8), HEIGHT), []


SHAPES = {shape.__name__: shape for shape in (door, hatch, shaft, poles, wires, maze, corridor)}


def hard_shape(name, rng, start_height=1.2):
    size, boxes = SHAPES[name](rng)
    pose = Pose.from_yaw(rng.uniform(0, 0.1, 3), rng.choice([0, rng.uniform(0, np.pi / 2)]))
    meshes = [trimesh.creation.box(bounds=box).apply_transform(pose.matrix) for box in [((0, 0, 0), size), *boxes]]
    parts = [Part(np.array(mesh.vertices), np.array(mesh.faces), Material((0.6, 0.6, 0.6))) for mesh in meshes]
    start = Start(
        position=pose.apply(np.array([1.0, min(size[1] / 2, 1.0), start_height])).tolist(), yaw=rng.uniform(-3, 3)
    )
    return Scene(name, tuple(Instance("wall", (part,)) for part in parts), start=start)
