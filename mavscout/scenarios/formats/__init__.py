"""Readers of scene files. See docs/scenes.md."""

from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, check_file
from mavscout.scenarios.formats.dae import read_dae
from mavscout.scenarios.formats.gltf import read_gltf
from mavscout.scenarios.formats.obj import read_obj
from mavscout.scenarios.formats.pieces import Drawing
from mavscout.scenarios.formats.ply import read_ply
from mavscout.scenarios.formats.stl import read_stl

_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".dae": read_dae,
}


def read_drawing(path: Path, assets: Assets) -> Drawing:
    """Any mesh file, by its extension. Whatever is wrong with it is an `InputError`."""
    check_file(path)
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path} is not of a known mesh format; convert it to one of {', '.join(_READERS)}")
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # what is not finite is refused below
            drawing = _READERS[path.suffix.lower()](path, assets)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} cannot be read as a mesh: {error} is missing or unknown") from error
    except Exception as error:  # a damaged file can break any step
        raise InputError(f"{path} cannot be read as a mesh: {error}") from error
    if not drawing.pieces:
        raise InputError(f"{path} has no faces; a scene needs triangles, not only points or lines")
    for _, part in drawing.pieces:
        if not np.isfinite(part.vertices).all():
            raise InputError(f"{path} has vertices that are not finite numbers")
        if part.faces.min() < 0 or part.faces.max() >= len(part.vertices):
            raise InputError(f"{path} is damaged: its faces use vertices that it does not have")
    return drawing
