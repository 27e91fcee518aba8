"""A folder of the Habitat-Matterport 3D dataset, such as 00848-ziup5kvtCCR. Its files are Z up, against glTF's rule.

`<id>.semantic.glb` is the scan again, with each object painted in a colour that `<id>.semantic.txt` lists.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.errors import InputError
from mavscout.core.words import label_of
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets, read_text
from mavscout.scenarios.formats.pieces import split
from mavscout.scenarios.formats.regions import room_around
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Instance, Part, Scene

_SAME_PLACE = 0.25
"""A face takes the label of the annotated face whose centre is nearest, within this distance (m)."""
_MAX_TABLE_BYTES = 16 << 20


class _Annotation(NamedTuple):
    label: str
    region: int


def hm3d_stem(path: Path) -> Path | None:
    """`<folder>/<id>`, if `path` is an HM3D folder or a GLB file in one."""
    folder = path if path.is_dir() else path.parent
    number, _, name = folder.resolve().name.partition("-")
    names = [name] if len(number) == 5 and number.isdigit() and (folder / f"{name}.glb").is_file() else []
    names += [file.name.split(".")[0] for kind in ("semantic.txt", "basis.glb") for file in folder.glob(f"*.{kind}")]
    if not path.is_dir():
        names = [name for name in names if path.name in (f"{name}.glb", f"{name}.basis.glb", f"{name}.semantic.glb")]
    return folder / names[0] if len(set(names)) == 1 else None


def read_hm3d(stem: Path, placement: Placement) -> Scene:
    assets, matrix = Assets(), placement.matrix("z")
    plain, basis, painted, table = (
        Path(f"{stem}.{kind}") for kind in ("glb", "basis.glb", "semantic.glb", "semantic.txt")
    )
    if not plain.is_file():
        if not basis.is_file():
            raise InputError(f"{stem.parent} has no {plain.name}; unpack HM3D's `glb` download over its annotations")
        assets.warn(f"for colour, unpack HM3D's `glb` download, which has {plain.name}, into the same folder")
    parts = [piece.part for piece in read_drawing(plain if plain.is_file() else basis, assets).pieces]
    annotations: dict[int, _Annotation] = {}
    colours = [np.full(len(part.faces), -1) for part in parts]
    if painted.is_file() and table.is_file():
        annotations = _read_table(table)
        colours = _transfer([piece.part for piece in read_drawing(painted, assets).pieces], parts)
    if not any(np.isin(found, list(annotations)).any() for found in colours):
        assets.warn(f"nothing has a label: that needs {painted.name} and {table.name} from HM3D-Semantics v0.2")

    owned = defaultdict(list)
    for part, found in zip(parts, colours, strict=True):
        for colour, own in split(
            part.transformed(matrix), np.where(np.isin(found, list(annotations)), found, -1)
        ).items():
            owned[colour].append(own)
    instances, regions = [], defaultdict(list)
    for colour in sorted(owned):
        label, region = annotations.get(colour, ("", -1))
        instances.append(Instance(label, tuple(owned[colour])))
        regions[region].append(instances[-1])
    rooms = [room_around(tuple(regions[region])) for region in sorted(regions) if region >= 0]
    return Scene(stem.parent.resolve().name, tuple(instances), tuple(filter(None, rooms)), warnings=assets.warnings)


def _read_table(path: Path) -> dict[int, _Annotation]:
    """Below a title, rows of number, colour as RRGGBB, category and region."""
    annotations = {}
    for number, row in enumerate(csv.reader(read_text(path, _MAX_TABLE_BYTES).splitlines()), 1):
        if "".join(row).strip() and "HM3D" not in row[0]:
            try:
                annotations[int(row[1], 16)] = _Annotation(label_of(row[2]), int(row[-1]))
            except ValueError, IndexError:
                raise InputError(f'{path}, line {number}: expected a row such as 1,97C517,"ceiling",1') from None
    return annotations


def _transfer(painted: list[Part], parts: list[Part]) -> list[np.ndarray]:
    """For each face of each part, the colour of the painted face in its place as 0xRRGGBB, or -1."""
    colours = np.concatenate([*map(_face_colours, painted), [-1]])
    tree = KDTree(np.concatenate([part.vertices[part.faces].mean(1) for part in painted]))
    return [
        colours[tree.query(part.vertices[part.faces].mean(1), distance_upper_bound=_SAME_PLACE)[1]] for part in parts
    ]


def _face_colours(part: Part) -> np.ndarray:
    """The texel at each face's centre. A blend of texels would be another object's colour."""
    if part.uv is None or part.material.texture is None:
        return np.full(len(part.faces), -1)
    height, width, _ = part.material.texture.shape
    u, v = part.uv[part.faces].mean(1).T
    rows, columns = np.floor((1 - v) * height).astype(int) % height, np.floor(u * width).astype(int) % width
    return part.material.texture[rows, columns] @ [1 << 16, 1 << 8, 1]
