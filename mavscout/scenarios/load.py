"""From what a user names, `home:7` or a file, to a scene."""

import json
import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mavscout.core.config import first_fault
from mavscout.core.errors import InputError
from mavscout.scenarios.generator import KINDS, generate
from mavscout.scenarios.mesh_files import read_instances
from mavscout.scenarios.scene import Room, Scene, Start

MAX_SCENE_SIZE = 500.0
"""The longest side of a scene (m)."""


class Annotations(BaseModel):
    """The optional `<scene>.json` beside a scene's file."""

    start: Start | None = None
    rooms: tuple[Room, ...] = ()


def is_generated(name: str) -> bool:
    return name.partition(":")[0] in KINDS


def load_scene(name: str | Path) -> Scene:
    """`home` or `office`, with an optional layout number (`home:7`), or the path of a GLB or glTF file."""
    if is_generated(str(name)):
        kind, colon, layout = str(name).partition(":")
        if colon and not re.fullmatch("[0-9]{1,18}", layout):
            raise InputError(f"the layout in {name!r} must be a whole number, as in {kind}:7")
        return generate(kind, int(layout or 0))
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such scene; give a GLB file, or one of {', '.join(KINDS)}")
    annotations = _read_annotations(path.with_suffix(".json"))
    scene = Scene(path.name, read_instances(path), annotations.rooms, annotations.start)
    if (size := scene.bounds.size.max()) > MAX_SCENE_SIZE:
        raise InputError(f"{path} is {size:.0f} m across, past the limit of {MAX_SCENE_SIZE:.0f} m; is it in metres?")
    return scene


def _read_annotations(path: Path) -> Annotations:
    if not path.is_file():
        return Annotations()
    try:
        return Annotations.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
