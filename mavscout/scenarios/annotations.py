"""The optional `<scene>.json` beside a scene's file or folder. It is in the world frame."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from mavscout.core.config import first_fault
from mavscout.core.errors import InputError, unknown
from mavscout.scenarios.formats.assets import existing, read_text
from mavscout.scenarios.scene import Room, Start

_MAX_BYTES = 16 << 20
Point = tuple[float, float, float]


class Annotations(BaseModel):
    """Keys of the user's own may stand beside these, unless they look like a misspelling of one."""

    model_config = ConfigDict(allow_inf_nan=False)

    start: Start | None = None
    rooms: tuple[Room, ...] | None = None
    bounds: tuple[Point, Point] | None = None
    """The lowest and the highest corner of the box to keep."""

    @model_validator(mode="before")
    @classmethod
    def _no_misspelling(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields and get_close_matches(
                key.lower(), cls.model_fields.keys() - data, cutoff=0.8
            ):
                raise ValueError(unknown("key", key, cls.model_fields))
        return data

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.bounds and any(low >= high for low, high in zip(*self.bounds, strict=True)):
            raise ValueError("bounds must be [[x, y, z] of the lowest corner, [x, y, z] of the highest]")
        return self


def read_annotations(scene: Path) -> Annotations:
    wanted = Path(f"{scene.resolve()}.json") if scene.is_dir() else scene.with_suffix(".json")
    if (path := existing(wanted)) is None:
        return Annotations()
    try:
        return Annotations.model_validate(json.loads(read_text(path, _MAX_BYTES)))
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
