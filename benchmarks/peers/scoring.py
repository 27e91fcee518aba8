"""Scoring a mesh: from 40,000 samples of each mesh to the other, trees included, against Open3D's exact distances."""

from itertools import islice

import numpy as np
import open3d
from common import flight, scene_of, seconds

from mavscout.mapping.config import MapConfig
from mavscout.mapping.volumes.integration import integrate
from mavscout.mapping.volumes.meshing import extract_mesh
from mavscout.mapping.volumes.volume import Volume
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.proximity import Proximity


def exact(mesh, points):
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
    return scene.compute_distance(points.astype(np.float32)).numpy()


def measure():
    volume = Volume(0.05)
    for frame in islice(flight("house-4bed"), 600):
        integrate([volume], frame, MapConfig())
    truth, mapped, rng = load_scene(scene_of("house-4bed")).mesh, extract_mesh(volume), np.random.default_rng(0)
    of_truth, of_map = (mesh.sample(40_000 / mesh.areas.sum(), rng)[0] for mesh in (truth, mapped))

    def ours():
        return np.isfinite(Proximity(mapped).distance(of_truth, 0.05)).mean(), Proximity(truth).distance(of_map).mean()

    def theirs():
        return (exact(mapped, of_truth) < 0.05).mean(), exact(truth, of_map).mean()

    np.testing.assert_allclose(ours(), theirs(), rtol=1e-3)
    yield "scoring a house's mesh", seconds(ours), "Open3D", seconds(theirs)
