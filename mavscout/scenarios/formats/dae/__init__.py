"""COLLADA 1.4 and 1.5, with its unit, its up axis and its node tree, as it stands before any animation."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from trimesh.transformations import rotation_matrix, translation_matrix

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, node_numbers
from mavscout.scenarios.formats.dae.controllers import bind_shape_matrix, read_controller
from mavscout.scenarios.formats.dae.document import Document, numbers_in
from mavscout.scenarios.formats.dae.geometry import read_geometry
from mavscout.scenarios.formats.dae.materials import Materials
from mavscout.scenarios.formats.pieces import Drawing, Node, Placed, assemble
from mavscout.scenarios.formats.xml_files import text_of
from mavscout.scenarios.placement import Up

_UP: dict[str, Up] = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}
_INSTANCES = ("instance_node", "instance_geometry", "instance_controller")


def read_dae(path: Path, assets: Assets) -> Drawing:
    document = Document(path, assets)
    unit = document.root.find("asset/unit[@meter]")
    metres = 1.0 if unit is None else float(unit.attrib["meter"].replace(",", ".")) or 1.0
    to_metres = np.diag([metres, metres, metres, 1.0])
    placed = (Placed(lineage, part, to_metres @ matrix) for lineage, part, matrix in _NodeTree(document).placed())
    return Drawing(assemble(placed, path), _UP[text_of(document.root, "asset/up_axis").upper() or "Y_UP"])


class _NodeTree:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials = Materials(document)
        self._numbers = node_numbers(document.path)
        self._geometry = cache(partial(read_geometry, document=document))

    def placed(self) -> Iterator[Placed]:
        chosen = self._document.root.find("scene/instance_visual_scene")
        scene = None if chosen is None else self._document.find("visual_scene", chosen.get("url"))
        if scene is None and (scene := self._document.root.find("library_visual_scenes/visual_scene")) is None:
            raise InputError(f"{self._document.path} has no <visual_scene>")
        for node in scene.iterfind("node"):
            yield from self._walk(node, (), (), np.eye(4))

    def _walk(
        self, node: Element, above: tuple[Element, ...], ancestors: tuple[Node, ...], T_scene_parent: np.ndarray
    ) -> Iterator[Placed]:
        name = node.get("name") or node.get("id", "")
        if node in above:
            raise InputError(f"{self._document.path} is damaged: its node {name!r} is its own ancestor")
        lineage = (Node(name, next(self._numbers)), *ancestors)
        T_scene_node = T_scene_parent @ _local_matrix(node)
        for child in node:
            target = self._target(child) if child.tag in _INSTANCES else child
            if target is None:
                continue
            if target.tag == "node":
                yield from self._walk(target, (*above, node), lineage, T_scene_node)
            elif target.tag in ("geometry", "controller"):
                if target.tag == "geometry":
                    primitives = self._geometry(target)
                else:
                    primitives = read_controller(target, partial(self._joint, child), self._document)
                skin = target.find("skin")
                matrix = T_scene_node if skin is None else _skin_matrix(skin, T_scene_node, T_scene_parent)
                yield from (Placed(lineage, self._materials.bind(each, child), matrix) for each in primitives)

    def _target(self, instance: Element) -> Element | None:
        url = instance.get("url", "")
        if (target := self._document.find(instance.tag.removeprefix("instance_"), url)) is None:
            self._document.assets.warn(f"what is not in {self._document.path.name} itself is left out", url)
        return target

    def _joint(self, instance: Element, name: str) -> np.ndarray | None:
        """A skin names its joints by sid, or else by id or name, under the instance's skeletons or anywhere."""
        skeletons = (self._document.find("node", skeleton.text) for skeleton in instance.iterfind("skeleton"))
        for root in (*(each for each in skeletons if each is not None), self._document.root):
            for key in "sid", "id", "name":
                for node in root.iter("node"):
                    if node.get(key) == name:
                        return self._global_matrix(node)
        return None

    def _global_matrix(self, node: Element) -> np.ndarray:
        local = _local_matrix(node)
        return self._global_matrix(self._parents[node]) @ local if node in self._parents else local

    @cached_property
    def _parents(self) -> dict[Element, Element]:
        return {child: node for node in self._document.root.iter("node") for child in node.iterfind("node")}


def _skin_matrix(skin: Element, T_scene_node: np.ndarray, T_scene_parent: np.ndarray) -> np.ndarray:
    """The joints place a skinned mesh. Its node then moves it, unless the bind shape matrix has done just that."""
    if np.allclose(bind_shape_matrix(skin), T_scene_node, atol=1e-4):
        return np.eye(4)
    return T_scene_node @ np.linalg.pinv(T_scene_parent)


def _local_matrix(node: Element) -> np.ndarray:
    matrix = np.eye(4)
    for step in node:
        if step.tag in ("skew", "lookat") and any(each.tag in _INSTANCES for each in node.iter()):
            raise ValueError(f"<{step.tag}> is not supported; export it with its transforms as matrices")
        if step.tag not in ("matrix", "translate", "scale", "rotate") or not len(values := numbers_in(step)):
            continue
        if step.tag == "matrix":
            matrix = matrix @ values.reshape(4, 4)
        elif step.tag == "translate":
            matrix = matrix @ translation_matrix(values)
        elif step.tag == "scale":
            matrix = matrix @ np.diag([*values, 1])
        elif values[:3].any():
            matrix = matrix @ rotation_matrix(np.radians(values[3]), values[:3])
    return matrix
