"""A folder of the Replica dataset, such as room_0: quads with vertex colours, Z up, each with an object's number."""

import json
from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.words import label_of
from mavscout.scenarios.formats.assets import check_file
from mavscout.scenarios.formats.pieces import split
from mavscout.scenarios.formats.ply import coloured_mesh
from mavscout.scenarios.formats.ply.elements import read_elements
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Instance, Part, Scene

_MESH, _TABLE = "habitat/mesh_semantic.ply", "habitat/info_semantic.json"


def replica_folder(path: Path) -> Path | None:
    """The scene's folder, if `path` is that, its `habitat` folder, or one of their meshes."""
    folder = path.resolve().parent if path.name in ("mesh.ply", "mesh_semantic.ply") else path.resolve()
    folder = folder.parent if folder.name == "habitat" else folder
    return folder if (folder / _MESH).is_file() else None


def read_replica(folder: Path, placement: Placement) -> Scene:
    labels = _read_labels(folder / _TABLE)
    part, numbers = _read_mesh(folder / _MESH)
    parts = split(part.transformed(placement.matrix("z")), numbers)
    return Scene(folder.name, tuple(Instance(labels.get(number, ""), (own,)) for number, own in parts.items()))


def _read_labels(path: Path) -> dict[int, str]:
    check_file(path)
    try:
        table = json.loads(path.read_bytes())
        classes = {kind["id"]: label_of(kind["name"]) for kind in table["classes"]}
        return {thing["id"]: classes.get(thing["class_id"], "") for thing in table["objects"]}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not Replica's list of classes and objects: {error!r}") from None


def _read_mesh(path: Path) -> tuple[Part, np.ndarray]:
    check_file(path)
    try:
        elements = read_elements(path).elements
        part, polygons = coloured_mesh(elements)
        if not np.isfinite(part.vertices).all():
            raise ValueError("it is damaged")
        return part, elements["face"].scalars["object_id"][polygons]
    except InputError:
        raise
    except (ValueError, LookupError) as error:
        raise InputError(f"{path} is not Replica's mesh with an object_id for each face: {error}") from error
