"""COLLADA's controllers, which shape a geometry by morph targets or by a skin."""

from collections.abc import Callable
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
from scipy.sparse import csr_array

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.dae.document import Document, names_in, numbers_in
from mavscout.scenarios.formats.dae.geometry import Primitive, positions_of, read_geometry
from mavscout.scenarios.formats.skinning import skinned

Joints = Callable[[str], np.ndarray | None]
"""From a joint's name to its matrix in the scene, if it is there."""


def read_controller(controller: Element, joints: Joints, document: Document) -> list[Primitive]:
    for element in controller:
        if element.tag in ("skin", "morph"):
            inner = document.find("controller", element.get("source"))
            if element.tag == "skin" and inner is not None and inner.find("morph") is not None:
                primitives = read_controller(inner, joints, document)
            else:
                primitives = read_geometry(_geometry(element.get("source"), document), document)
            if element.tag == "morph":
                return _morphed(primitives, element, document)
            return _posed(primitives, element, joints, document)
    raise InputError(f"{document.path} is damaged: a <controller> has neither <skin> nor <morph>")


def bind_shape_matrix(skin: Element) -> np.ndarray:
    values = numbers_in(skin.find("bind_shape_matrix"))
    return values.reshape(4, 4) if len(values) else np.eye(4)


def _geometry(url: str | None, document: Document) -> Element:
    if (geometry := document.find("geometry", url)) is None:
        raise InputError(f"{document.path} is damaged: it has no <geometry> {url}")
    return geometry


def _morphed(primitives: list[Primitive], morph: Element, document: Document) -> list[Primitive]:
    """v = (1 - Σ w) base + Σ w target; by the RELATIVE method, base + Σ w target."""
    targets = names_in(document.input(morph, "targets", "MORPH_TARGET"))
    weights = document.table(document.input(morph, "targets", "MORPH_WEIGHT")).ravel()
    base_weight = 1 if morph.get("method") == "RELATIVE" else 1 - weights.sum()
    meshes = [next(_geometry(url, document).iter("mesh")) for url in (morph.get("source"), *targets)]
    blend = np.tensordot([base_weight, *weights], [positions_of(mesh, document) for mesh in meshes], 1)
    return [each._replace(part=replace(each.part, vertices=blend[each.positions])) for each in primitives]


def _posed(primitives: list[Primitive], skin: Element, joints: Joints, document: Document) -> list[Primitive]:
    """A joint that is not in the scene stays as it was bound."""
    names = names_in(document.input(skin, "joints", "JOINT"))
    T_joints_mesh = document.table(document.input(skin, "joints", "INV_BIND_MATRIX")).reshape(-1, 4, 4)
    matrices = [
        np.eye(4) if (T_scene_joint := joints(name)) is None else T_scene_joint @ T_joint_mesh
        for name, T_joint_mesh in zip(names, T_joints_mesh, strict=False)
    ]
    matrices.append(np.eye(4))  # joint -1 is the bind shape itself

    offsets = {given.get("semantic"): int(given.get("offset", 0)) for given in skin.iterfind("vertex_weights/input")}
    counts = numbers_in(skin.find("vertex_weights/vcount"), int)
    pairs = numbers_in(skin.find("vertex_weights/v"), int).reshape(-1, max(offsets.values()) + 1)
    values = document.table(document.input(skin, "vertex_weights", "WEIGHT"))[pairs[:, offsets["WEIGHT"]], 0]
    rows, columns = np.arange(len(counts)).repeat(counts), pairs[:, offsets["JOINT"]]
    weights = csr_array((values, (rows, np.where(columns < 0, len(names), columns))), (len(counts), len(matrices)))
    bind_shape = bind_shape_matrix(skin)
    return [
        each._replace(part=skinned(each.part.transformed(bind_shape), weights[each.positions], np.array(matrices)))
        for each in primitives
    ]
