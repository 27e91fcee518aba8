"""glTF 2.0 and GLB: the default scene's node tree, as it stands before any animation."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from trimesh.transformations import fix_rigid, quaternion_matrix

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, node_numbers
from mavscout.scenarios.formats.gltf.document import Document, Json, extension
from mavscout.scenarios.formats.gltf.extensions import check_readable
from mavscout.scenarios.formats.gltf.meshes import Meshes
from mavscout.scenarios.formats.pieces import Drawing, Node, Placed, assemble


def read_gltf(path: Path, assets: Assets) -> Drawing:
    document = Document(path, assets)
    check_readable(document)
    return Drawing(assemble(_NodeTree(document).placed(), path), "y")


class _NodeTree:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._meshes = Meshes(document)
        self._numbers = node_numbers(document.path)
        bare_meshes = [{"mesh": index} for index in range(len(document.tree.get("meshes", ())))]
        self._nodes: list[Json] = document.tree.get("nodes", bare_meshes)
        self._parents = {child: index for index, node in enumerate(self._nodes) for child in node.get("children", ())}
        self._joint_matrices = cache(self._read_skin)

    def placed(self) -> Iterator[Placed]:
        tree = self._document.tree
        roots = [index for index in range(len(self._nodes)) if index not in self._parents]
        if tree.get("scenes"):
            roots = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
        for root in roots:
            yield from self._walk(root, (), (), np.eye(4))

    def _walk(
        self, index: int, above: tuple[int, ...], ancestors: tuple[Node, ...], T_file_parent: np.ndarray
    ) -> Iterator[Placed]:
        if index in above:
            raise InputError(f"{self._document.path} is damaged: its node {index} is its own ancestor")
        node = self._nodes[index]
        if not extension(node, "KHR_node_visibility").get("visible", True):
            return
        own = Node(self._name(index), next(self._numbers))
        T_file_node = T_file_parent @ _local_matrix(node)
        if "mesh" in node:
            yield from self._mesh(node, (own, *ancestors), fix_rigid(T_file_node))
        for child in node.get("children", ()):
            yield from self._walk(child, (*above, index), (own, *ancestors), T_file_node)

    def _name(self, index: int) -> str:
        """Optimisers move a node's mesh into an only child without a name."""
        node = self._nodes[index]
        parent = self._nodes[self._parents[index]] if index in self._parents else {}
        stands_for_parent = "mesh" in node and parent.get("children") == [index]
        return node.get("name") or (parent.get("name", "") if stands_for_parent else "")

    def _mesh(self, node: Json, lineage: tuple[Node, ...], T_file_node: np.ndarray) -> Iterator[Placed]:
        primitives = self._meshes.of(node)
        if "skin" in node:  # the joints alone place a skinned mesh
            joints = self._joint_matrices(node["skin"])
            yield from (Placed(lineage, primitive.posed(joints), np.eye(4)) for primitive in primitives)
        elif instancing := extension(node, "EXT_mesh_gpu_instancing"):
            for T_node_copy in self._copies(instancing["attributes"]):
                copy = (Node(lineage[0].name, next(self._numbers)), *lineage[1:])
                yield from (Placed(copy, primitive.part, T_file_node @ T_node_copy) for primitive in primitives)
        else:
            yield from (Placed(lineage, primitive.part, T_file_node) for primitive in primitives)

    def _copies(self, attributes: dict[str, int]) -> Iterator[np.ndarray]:
        columns = {name.lower(): self._document.array(index) for name, index in attributes.items()}
        for row in zip(*columns.values(), strict=True):
            yield _local_matrix(dict(zip(columns, row, strict=True)))

    def _read_skin(self, index: int) -> np.ndarray:
        """(joints, 4, 4): from the mesh as it was bound to where each joint now holds it."""
        skin = self._document.tree["skins"][index]
        T_file_joints = np.array([self._global_matrix(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" not in skin:
            return T_file_joints
        T_joints_mesh = self._document.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT
        return T_file_joints @ T_joints_mesh[: len(T_file_joints)]

    def _global_matrix(self, index: int) -> np.ndarray:
        local = _local_matrix(self._nodes[index])
        return self._global_matrix(self._parents[index]) @ local if index in self._parents else local


def _local_matrix(node: Json) -> np.ndarray:
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    matrix = quaternion_matrix([w, x, y, z])
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return np.reshape(node["matrix"], (4, 4)).T @ matrix if "matrix" in node else matrix
