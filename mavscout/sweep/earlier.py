"""Finding a sweep's flights in a folder that other code has written, such as an earlier release."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mavscout.core.errors import InputError
from mavscout.core.settings import gather
from mavscout.sweep.plan import Flight, Setup
from mavscout.sweep.store import EPISODES, Store, config_file

REMARK = "These flights were made with other code, defaults or scene files than today's. Each one's config is kept."


def as_flown_earlier(store: Store, flights: Sequence[Flight]) -> list[Flight]:
    """Each under the name of the stored flight that has all the keys which the sweep sets, if there is one."""
    names = sorted(store.names())
    setups = {setup: _stored(setup, store, names) for setup in dict.fromkeys(flight.setup for flight in flights)}
    return [Flight(setups[flight.setup], flight.seed) for flight in flights]


def _stored(setup: Setup, store: Store, names: list[str]) -> Setup:
    by_key = {match[1]: name for name in names if (match := re.fullmatch(rf"{setup.title}-\d+-(\w+)", name))}
    keys = [key for key, name in by_key.items() if _is_flight_of(setup, store.folder / EPISODES / name)]
    if len(keys) > 1:
        raise InputError(
            f"{store.folder} holds {len(keys)} versions of {setup.title}, and none is of today's code; keep one in "
            f"{EPISODES}/, where their names end in {' and '.join(keys)}"
        )
    return replace(setup, key=keys[0]) if keys else setup


def _is_flight_of(setup: Setup, folder: Path) -> bool:
    files = [folder / config_file(row) for row in range(len(setup.configs))]
    wanted = [config.model_dump(mode="json", exclude_unset=True, exclude={"seed", "start"}) for config in setup.configs]
    return all(file.is_file() and _holds(gather(file, [], {}), keys) for file, keys in zip(files, wanted, strict=True))


def _holds(stored: Any, wanted: Any) -> bool:
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return all(_holds(stored.get(key), value) for key, value in wanted.items())
    return bool(stored == wanted)
