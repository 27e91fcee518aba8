"""The map's file: a NumPy archive, described in docs/files.md."""

import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.core.archive import read_archive, write_archive
from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.files import replacing
from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.map import Map
from mavscout.mapping.objects.layer import Crop, Objects, Photo
from mavscout.mapping.segments.footprint import Footprint
from mavscout.mapping.segments.keyframe import Keyframe
from mavscout.mapping.submap import Submap
from mavscout.mapping.volumes.volume import Volume
from mavscout.perception.config import PerceptionConfig
from mavscout.perception.encoder import unit

FORMAT = 2
MAP_FILE = "map.npz"
Arrays = dict[str, np.ndarray]


def save_map(map: Map, path: Path) -> None:
    header = {"format": FORMAT, "encoder": map.encoder, "map": map.config.model_dump()}
    header["perception"] = map.perception.model_dump()
    arrays = {
        "header": np.array(json.dumps(header)),
        **_named("volume", map.volume.arrays()),
        **_named("segments", map.segments.arrays()),
        **_named("memory", map.memory.arrays() if map.memory else {}),
        **_table("submaps", [_submap_arrays(submap) for submap in map.submaps]),
        **_table("keyframes", [_keyframe_arrays(keyframe) for keyframe in map.keyframes]),
        **_object_arrays(map.objects),
    }
    with replacing(path) as file:
        write_archive(file, arrays)


def load_map(path: Path | str) -> Map:
    """From a map's file, or from the folder that holds one."""
    path = Path(path) / MAP_FILE if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such map")
    try:
        with path.open("rb") as file:
            arrays = read_archive(file)
        header = json.loads(str(arrays["header"]))
        if header["format"] <= FORMAT:
            return _map(header, arrays)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is cut off, damaged or not a map: {error}") from error
    raise InputError(f"{path} has format {header['format']}, and this version reads up to {FORMAT}; upgrade mavscout")


def _map(header: dict, arrays: Arrays) -> Map:
    map = Map(
        MapConfig.parse(header["map"]), PerceptionConfig.parse(header["perception"]), arrays["segments/sums"].shape[1]
    )
    map.volume = Volume.from_arrays(map.config.voxel, _group("volume", arrays))
    map.segments.restore(_group("segments", arrays))
    if map.memory is not None:
        map.memory.restore(_group("memory", arrays))
    map.submaps = [_submap(map.config.voxel, row) for row in _rows("submaps", arrays)]
    keyframes = _rows("keyframes", arrays)
    if header["format"] == 1:  # it kept no embedding of the whole picture
        for row in keyframes:
            row["embedding"] = unit(row["shares"] @ unit(map.segments["sums"][row["ids"]])).astype(np.float32)
    map.keyframes = [_keyframe(row) for row in keyframes]
    if "objects/points" in arrays:
        map.objects.restore(_group("objects", arrays), _crops(arrays))
    return map


def _submap_arrays(submap: Submap) -> Arrays:
    packed, footprint = submap.contents()
    return {
        "time": np.array([submap.time]),
        "T_submap_anchor": submap.T_submap_anchor.matrix,
        "T_world_submap": submap.T_world_submap.matrix,
        "volume": np.frombuffer(packed, np.uint8),
        **footprint._asdict(),
    }


def _submap(voxel: float, row: Arrays) -> Submap:
    submap = Submap(voxel, row["time"].item(), Pose.from_matrix(row["T_submap_anchor"]))
    submap.T_world_submap = Pose.from_matrix(row["T_world_submap"])
    submap.seal((row["volume"].tobytes(), Footprint(*(row[name] for name in Footprint._fields))))
    return submap


def _keyframe_arrays(keyframe: Keyframe) -> Arrays:
    return vars(keyframe) | {
        "time": np.array([keyframe.time]),
        "submap": np.array([keyframe.submap]),
        "T_submap_camera": keyframe.T_submap_camera.matrix,
        "camera": np.array(astuple(keyframe.camera)),
        "picture": np.frombuffer(keyframe.picture, np.uint8),
    }


def _keyframe(row: Arrays) -> Keyframe:
    width, height, *lens = row["camera"].tolist()
    fields: dict[str, Any] = row | {
        "time": row["time"].item(),
        "submap": row["submap"].item(),
        "T_submap_camera": Pose.from_matrix(row["T_submap_camera"]),
        "camera": Camera(int(width), int(height), *lens),
        "picture": row["picture"].tobytes(),
    }
    return Keyframe(**fields)


def _object_arrays(objects: Objects) -> Arrays:
    crops = [(row, crop) for row, own in enumerate(objects.crops) for crop in own]
    photos = {photo: number for number, photo in enumerate(dict.fromkeys(crop.photo for _, crop in crops))}
    columns = {
        "object": [row for row, _ in crops],
        "photo": [photos[crop.photo] for _, crop in crops],
        **{name: [getattr(crop, name) for _, crop in crops] for name in ("window", "quality", "embedding")},
    }
    return {
        **_named("objects", objects.arrays()),
        **_named("crops", {name: np.array(column) for name, column in columns.items()}),
        **_table("photos", [_photo_arrays(photo) for photo in photos]),
    }


def _photo_arrays(photo: Photo) -> Arrays:
    jpeg = np.frombuffer(photo.jpeg, np.uint8)
    return {"jpeg": jpeg, "submap": np.array([photo.submap]), "T_submap_camera": photo.T_submap_camera.matrix}


def _crops(arrays: Arrays) -> list[tuple[Crop, ...]]:
    photos = [
        Photo(row["jpeg"].tobytes(), row["submap"].item(), Pose.from_matrix(row["T_submap_camera"]))
        for row in _rows("photos", arrays)
    ]
    crops: list[tuple[Crop, ...]] = [()] * len(arrays["objects/points"])
    columns = (arrays[f"crops/{name}"] for name in ("object", "photo", "window", "quality", "embedding"))
    for row, photo, window, quality, embedding in zip(*columns, strict=True):
        crops[row] += (Crop(photos[photo], window, float(quality), embedding),)
    return crops


def _named(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _group(prefix: str, arrays: Arrays) -> Arrays:
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def _table(prefix: str, rows: Sequence[Arrays]) -> Arrays:
    """Each field's arrays end to end, beside the length of each."""
    fields = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    lengths = {name: np.array([len(array) for array in column]) for name, column in fields.items()}
    joined = {name: np.concatenate(column) for name, column in fields.items()}
    return _named(prefix, joined) | _named(f"{prefix}_lengths", lengths)


def _rows(prefix: str, arrays: Arrays) -> list[Arrays]:
    lengths = _group(f"{prefix}_lengths", arrays)
    fields = {name: np.split(array, lengths[name].cumsum()[:-1]) for name, array in _group(prefix, arrays).items()}
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
