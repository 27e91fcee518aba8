"""What a result depends on besides its config: a result is reused only while these are the same."""

import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mavscout.agents import load_agent

PACKAGE = Path(__file__).parents[1]
_NEVER_FLOWN = (
    "cli/", "viewer/", "report/", "datasets/", "slam/mono/", "sweep/outputs", "sweep/rows", "sweep/statistics",
    "sweep/summary", "sweep/conclusion", "sweep/earlier", "sweep/paths",
)  # fmt: skip
"""Code whose path starts with one of these has no part in a flight."""


def digest(*values: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def content_digest(value: Any) -> str:
    """A hash of nested dataclasses and arrays. Hashing a loaded scene covers all the files that it was read from."""
    hashed = hashlib.sha256()
    for leaf in _leaves(value, {}):
        hashed.update(leaf)
    return hashed.hexdigest()


def own_modules(agent: str) -> list[ModuleType]:
    """The modules, outside mavscout and the standard library, that define an agent's class and its bases."""
    names = dict.fromkeys(base.__module__ for base in load_agent(agent).__mro__)
    return [sys.modules[name] for name in names if name.partition(".")[0] not in ("mavscout", *sys.stdlib_module_names)]


def agent_digest(agent: str) -> str:
    return content_digest([Path(module.__file__).read_bytes() for module in own_modules(agent) if module.__file__])


@cache
def code_digest(package: Path = PACKAGE) -> str:
    """A hash of mavscout's own code, since its version stays the same while a clone is edited or pulled."""
    names = [path.relative_to(package).as_posix() for kind in ("py", "sdf") for path in package.rglob(f"*.{kind}")]
    return digest([(package / name).read_text("utf-8") for name in sorted(names) if not name.startswith(_NEVER_FLOWN)])


def _leaves(value: Any, arrays: dict[int, bytes]) -> Iterator[bytes]:
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item, arrays)
    elif isinstance(value, np.ndarray):
        if id(value) not in arrays:  # many parts share a texture
            arrays[id(value)] = hashlib.sha256(value.tobytes()).digest()
        yield arrays[id(value)]
    else:
        yield value if isinstance(value, bytes) else repr(value).encode()
