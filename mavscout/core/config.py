"""The base of every part's parameters."""

import io
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML

from mavscout.core.errors import InputError, unknown


class Config(BaseModel):
    """Immutable, validated parameters. A field's docstring gives its meaning and unit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_near_key(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
        return data

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Validate nested dicts, with the first fault as a one-line `InputError`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(first_fault(error)) from None

    def to_yaml(self) -> str:
        text = io.StringIO()
        YAML().dump(self.model_dump(mode="json"), text)
        return text.getvalue()


def first_fault(error: ValidationError) -> str:
    """One line: the dotted key, what is wrong with it, and the value that was given."""
    fault = error.errors()[0]
    where = ".".join(str(key) for key in fault["loc"])
    what = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "value_error" and isinstance(fault["input"], str | int | float):
        what += f" (got {fault['input']!r:.60})"
    if fault["type"] == "string_type" and isinstance(fault["input"], int | float | date):
        what += "; put it in quotes"
    return f"{where}: {what}" if where else what
