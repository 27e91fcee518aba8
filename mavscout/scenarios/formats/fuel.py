"""Models from Gazebo Fuel, in the cache that Gazebo downloads them to: SERVER/OWNER/models/NAME/VERSION."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_ADDRESS = re.compile(r"(?i)/([^/]+)/models/([^/]+)(?:/(\d+|tip)(?![^/]))?(?:/files(?![^/]))?/*(.*)")
_CACHES = {"GZ_FUEL_CACHE_PATH": "~/.gz/fuel", "IGN_FUEL_CACHE_PATH": "~/.ignition/fuel"}


class Address(NamedTuple):
    name: str
    file: str = ""
    """Within the model's folder."""
    owner: str = ""
    version: str = ""


def parse_address(url: str) -> Address | None:
    """`url` is without its scheme."""
    found = _ADDRESS.search(url)
    return Address(found[2], found[4], found[1], found[3] or "") if found else None


def cached(address: Address) -> Iterator[Path]:
    """From any server, since Fuel's has changed its name, and from any owner unless the address names one."""
    for variable, default in _CACHES.items():
        for folder in sorted(Path(os.environ.get(variable) or default).expanduser().glob("*/*/models/*")):
            owner = _folded(folder.parent.parent.name)
            if _folded(folder.name) == _folded(address.name) and _folded(address.owner) in ("", owner):
                yield versioned(folder, address.version) / address.file


def versioned(folder: Path, wanted: str = "") -> Path:
    """A model's folder. If that holds versions in place of a model, the wanted one, or else the newest."""
    if (folder / "model.config").exists():
        return folder
    versions = {file.parent.name for file in folder.glob("[0-9]*/model.*") if file.parent.name.isdecimal()}
    return folder / (wanted if wanted in versions else max(versions, key=int, default=""))


def _folded(name: str) -> str:
    return unquote(name).casefold()
