"""A glTF mesh's triangles, after its morph targets and its skin have shaped them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import DracoPy
import numpy as np
from scipy.sparse import csr_array

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import check_triangles
from mavscout.scenarios.formats.gltf.document import Document, Json, dequantised, extension
from mavscout.scenarios.formats.gltf.materials import Materials
from mavscout.scenarios.formats.polygons import fan, strip
from mavscout.scenarios.formats.skinning import skinned
from mavscout.scenarios.scene import Material, Part

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_USED = ("POSITION", "NORMAL", "TEXCOORD_", "COLOR_0", "JOINTS_", "WEIGHTS_")
Attributes = dict[str, np.ndarray]


class Primitive(NamedTuple):
    part: Part
    attributes: Attributes

    def posed(self, joints: np.ndarray) -> Part:
        """By a skin's (n, 4, 4) joint matrices."""
        sets = [name.removeprefix("JOINTS_") for name in self.attributes if name.startswith("JOINTS_")]
        if not sets:
            return self.part
        columns = np.hstack([self.attributes[f"JOINTS_{number}"] for number in sets]).astype(int)
        weights = np.hstack([self.attributes[f"WEIGHTS_{number}"] for number in sets]).astype(float)
        rows, slots = np.nonzero(weights)
        matrix = csr_array((weights[rows, slots], (rows, columns[rows, slots])), (len(weights), len(joints)))
        return skinned(self.part, matrix, joints)


class Meshes:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._materials = Materials(document)
        self._primitives = cache(self._read)

    def of(self, node: Json) -> list[Primitive]:
        mesh = self._document.tree["meshes"][node["mesh"]]
        return self._primitives(node["mesh"], tuple(node.get("weights", mesh.get("weights", ()))))

    def _read(self, index: int, morph_weights: Sequence[float]) -> list[Primitive]:
        document, primitives = self._document, []
        for source in document.tree["meshes"][index]["primitives"]:
            mode = source.get("mode", _TRIANGLES)
            if mode == _POINTS:
                document.assets.warn("points are left out of", document.path.name)
            if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in source["attributes"]:
                continue
            if draco := extension(source, "KHR_draco_mesh_compression"):
                attributes, faces = self._decompressed(source, draco)
            else:
                attributes, faces = self._uncompressed(source, mode)
            for weight, target in zip(morph_weights, source.get("targets", ()), strict=False):
                for name in attributes.keys() & target.keys() if weight else ():
                    attributes[name] = attributes[name] + float(weight) * document.array(target[name])
            if len(faces):
                primitives.append(Primitive(self._part(source, attributes, faces), attributes))
        return primitives

    def _uncompressed(self, source: Json, mode: int) -> tuple[Attributes, np.ndarray]:
        document = self._document
        positions = document.tree["accessors"][source["attributes"]["POSITION"]]
        if "bufferView" not in positions and "sparse" not in positions and not source.get("targets"):
            used = ", ".join(source.get("extensions", ())) or "no buffer"
            raise InputError(f"{document.path} has vertices that cannot be read: they are in {used}")
        corners = document.tree["accessors"][source["indices"]]["count"] if "indices" in source else positions["count"]
        check_triangles(corners // 3, document.path)
        attributes = {name: document.array(at) for name, at in source["attributes"].items() if name.startswith(_USED)}
        indices = document.array(source["indices"]).ravel().astype(int) if "indices" in source else np.arange(corners)
        if mode == _TRIANGLES:
            return attributes, indices[: corners - corners % 3].reshape(-1, 3)
        return attributes, strip(indices) if mode == _STRIP else fan(indices)

    def _decompressed(self, source: Json, draco: Json) -> tuple[Attributes, np.ndarray]:
        document = self._document
        data = bytes(document.view(draco["bufferView"]))
        try:
            mesh = DracoPy.decode(data)
            faces = np.asarray(mesh.faces, int)
        except Exception as error:  # DracoPy's errors have no common base
            raise InputError(f"{document.path} is damaged: its Draco data cannot be decoded") from error
        decoded = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        attributes = {}
        for name, index in source["attributes"].items():
            if name in draco["attributes"]:
                attributes[name] = dequantised(decoded[draco["attributes"][name]], document.tree["accessors"][index])
            elif name.startswith(_USED):
                attributes[name] = document.array(index)
        return attributes, faces

    def _part(self, source: Json, attributes: Attributes, faces: np.ndarray) -> Part:
        document, vertices = self._document, attributes["POSITION"].astype(float)
        if any(len(rows) != len(vertices) for rows in attributes.values()):
            raise InputError(f"{document.path} is damaged: a mesh's attributes differ in length")
        normals = attributes["NORMAL"].astype(float) if "NORMAL" in attributes else None
        colours = None
        if (given := attributes.get("COLOR_0")) is not None:  # some exporters forget to call them normalised
            colours = (given[:, :3] / (1 if given.dtype.kind == "f" else np.iinfo(given.dtype).max)).astype(np.float32)
        if "material" not in source:
            return Part(vertices, faces, Material() if colours is None else Material((1, 1, 1)), normals, None, colours)
        appearance = self._materials.appearance(source["material"])
        uv = None
        if appearance.attribute in attributes:
            uv = self._materials.texture_coordinates(appearance, attributes[appearance.attribute])
        elif appearance.material.texture is not None:
            cause = f"plain colours stand in for textures without {appearance.attribute} in"
            document.assets.warn(cause, document.path.name)
        return Part(vertices, faces, appearance.material, normals, uv, colours)
