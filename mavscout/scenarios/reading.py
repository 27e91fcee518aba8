"""From a file or a folder to a scene in the world frame, with its annotations and without what is not the building."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.mesh import Box
from mavscout.scenarios.annotations import read_annotations
from mavscout.scenarios.cropping import confine, crop
from mavscout.scenarios.extent import building_box, rough_size
from mavscout.scenarios.formats import read_drawing, sdf
from mavscout.scenarios.formats.assets import Assets
from mavscout.scenarios.formats.hm3d import hm3d_stem, read_hm3d
from mavscout.scenarios.formats.pieces import Piece, group
from mavscout.scenarios.formats.replica import read_replica, replica_folder
from mavscout.scenarios.placement import MAX_HEIGHT, Placement, Up
from mavscout.scenarios.scene import Scene


def read_scene(path: Path, placement: Placement) -> Scene:
    if path.is_dir() and not (hm3d_stem(path) or replica_folder(path)):
        path = _only_scene_in(path)
    notes = read_annotations(path)
    scene, declared = _read(path, placement)
    if notes.bounds:
        box = Box(*np.array(notes.bounds))
    else:
        if (size := rough_size(scene.mesh))[2] > MAX_HEIGHT:  # the search for the building needs metres
            placement.check_size(scene.name, size)
        starts = np.array([notes.start.position] if notes.start else []).reshape(-1, 3)
        box = building_box(scene.mesh, starts[scene.bounds.contains(starts)])
    scene = crop(scene, box) if notes.bounds else confine(scene, box)
    if not scene.instances:
        raise InputError(f"nothing of {path} lies within the bounds in its .json")
    placement.check_size(scene.name, scene.bounds.size)
    doubts = placement.doubts(scene.name, scene.mesh, scene.bounds.size, declared)
    rooms = scene.rooms if notes.rooms is None else notes.rooms
    return replace(scene, rooms=rooms, start=notes.start, warnings=(*scene.warnings, *doubts))


def _read(path: Path, placement: Placement) -> tuple[Scene, Up]:
    """All that is in a file or folder, in the world frame, and the up axis that it declares."""
    if stem := hm3d_stem(path):
        return read_hm3d(stem, placement), "z"
    if folder := replica_folder(path):
        return read_replica(folder, placement), "z"
    if path.suffix.lower() in sdf.SUFFIXES:
        return sdf.read_sdf(path, placement), "z"
    assets = Assets()
    pieces, up = read_drawing(path, assets)
    matrix = placement.matrix(up)
    instances = group([Piece(lineage, part.transformed(matrix)) for lineage, part in pieces])
    return Scene(path.name, instances, warnings=assets.warnings), up


def _only_scene_in(folder: Path) -> Path:
    found = [
        file
        for pattern in ("*.world", "*.sdf", "worlds/*.world", "worlds/*.sdf", "mesh.ply")
        for file in folder.glob(pattern)
    ]
    if len(found) != 1:
        listed = "".join(f", such as {file}" for file in sorted(found)[:1])
        raise InputError(f"{folder} is not the folder of one HM3D, Replica or Gazebo scene; name a file in it{listed}")
    return found[0]
