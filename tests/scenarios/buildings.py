"""Small buildings whose every measure is known."""

import numpy as np
import trimesh

from mavscout.scenarios.scene import Instance, Material, Part, Room, Scene, Start

Z_UP_TO_Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0])
RED, GREEN, BLUE, WHITE = (0.8, 0.02, 0.02), (0.02, 0.8, 0.02), (0.02, 0.02, 0.8), (0.8, 0.8, 0.8)


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def shell(size=(8, 7, 2.5), ceiling=True):
    """One room, from the origin."""
    mesh = box((0, 0, 0), size)
    mesh.update_faces(ceiling | (mesh.face_normals[:, 2] < 0.5))
    return mesh


def instance(label, mesh, colour=WHITE):
    return Instance(label, (Part(np.array(mesh.vertices), np.array(mesh.faces), Material(colour)),))


def scene_of(**meshes):
    return Scene("test", tuple(instance(label, mesh) for label, mesh in meshes.items()))


def room():
    """6 x 5 x 3 m. The start faces a red screen at x = 5.5; a green one is to its left, and a blue bed below."""
    instances = (
        instance("wall", shell((6, 5, 3))),
        instance("screen", box((5.5, 1.5, 1), (5.6, 2.5, 2)), RED),
        instance("screen", box((5.5, 3.5, 1), (5.6, 4.5, 2)), GREEN),
        instance("bed", box((4.5, 1, 0), (5.5, 3, 0.5)), BLUE),
    )
    rooms = (Room(label="bedroom", floor=0, height=3, polygon=((0, 0), (6, 0), (6, 5), (0, 5))),)
    return Scene("room", instances, rooms, Start(position=(2, 2, 1.5)))


def write(path, **meshes):
    """A file of meshes that are given Z up. glTF gets them Y up."""
    scene = trimesh.Scene()
    for name, mesh in meshes.items():
        scene.add_geometry(mesh, name, name, transform=Z_UP_TO_Y_UP if path.suffix in (".glb", ".gltf") else None)
    scene.export(path)
    return path


def labels(scene):
    return sorted(each.label for each in scene.instances)


def named(scene, label):
    (found,) = (each for each in scene.instances if each.label == label)
    return found


def assert_box(found, low, high, tolerance=2e-3):
    np.testing.assert_allclose(found, [low, high], atol=tolerance)
