"""From what a user names, `home:7`, a file or a folder, to a scene. See docs/scenes.md."""

import re
from pathlib import Path

from mavscout.core.errors import InputError
from mavscout.scenarios.generator import KINDS, generate
from mavscout.scenarios.generator.arenas import ARENAS, generate_arena
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Scene

_GENERATED = (*KINDS, *ARENAS)


def is_generated(name: str) -> bool:
    return name.partition(":")[0] in _GENERATED


def load_scene(name: str | Path, up: str | None = None, scale: float | None = None) -> Scene:
    """A generated kind, such as `home` or `maze`, with an optional layout number (`home:7`), or a path."""
    placement = Placement.parse({"up": up, "scale": scale})
    if is_generated(str(name)):
        return _generated(str(name), placement)
    path = Path(name).expanduser()
    if not path.exists():
        raise InputError(f"{path}: no such scene; give a file or a folder, or one of {', '.join(_GENERATED)}")
    from mavscout.scenarios.reading import read_scene  # the readers are slow to import

    return read_scene(path, placement)


def _generated(name: str, placement: Placement) -> Scene:
    kind, colon, layout = name.partition(":")
    if colon and not re.fullmatch("[0-9]{1,18}", layout):
        raise InputError(f"the layout in {name!r} must be a whole number, as in {kind}:7")
    if placement.up not in (None, "z") or placement.scale not in (None, 1):
        raise InputError(f"up and scale are for files, and {name} is generated; for a folder so named, write ./{name}")
    number = int(layout or 0)
    return generate_arena(kind, number) if kind in ARENAS else generate(kind, number)
