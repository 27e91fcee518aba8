"""Nested keys from a YAML file and from `key.path=value` settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import ScannerError

from mavscout.core.errors import InputError

MAX_CONFIG_BYTES = 1 << 20


def gather(file: Path | None, settings: Iterable[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """A file's keys, overridden by `key.path=value` settings, and those by the options that are not None."""
    data = {} if file is None else _read(file)
    for setting in settings:
        path, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes key.path=value; got {setting!r}")
        assign(data, path, parse_yaml(text, f"--set {path}") if text.strip() else "")
    return data | {key: value for key, value in options.items() if value is not None}


def nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Nested dicts, from ones whose keys may be dotted paths."""
    data: dict[str, Any] = {}
    for path, value in sorted(settings.items(), key=lambda item: "." in item[0]):
        assign(data, path, value)
    return data


def assign(data: dict[str, Any], path: str, value: Any) -> None:
    """Set `key.path` in nested dicts. Those on the way are copied, since YAML's aliases share them."""
    *parents, key = (word.strip() for word in path.split("."))
    for parent in parents:
        data[parent] = dict(data[parent]) if isinstance(data.get(parent), dict) else {}
        data = data[parent]
    data[key] = value


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: no such config file")
    if file.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{file} is larger than a config's limit of {MAX_CONFIG_BYTES >> 20} MiB")
    data = parse_yaml(file.read_bytes(), str(file))
    if not isinstance(data, dict | None):
        raise InputError(f"{file} must hold `key: value` lines")
    return data or {}


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {_cause(error)}") from None


def _cause(error: YAMLError) -> str:
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        mark = (isinstance(error, ScannerError) and error.context_mark) or error.problem_mark  # where the token began
        line = mark.buffer.rstrip("\0").splitlines()[mark.line : mark.line + 1]  # its repr shows what cannot be seen
        return f"line {mark.line + 1}: {error.problem}" + "".join(f", in {text!r:.80}" for text in line)
    return f"{error}; save it as UTF-8" if isinstance(error, ReaderError) else str(error)
