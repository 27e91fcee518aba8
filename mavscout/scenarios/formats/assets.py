"""The files that a scene refers to, the limits on them, and what was wrong with them. Nothing is downloaded."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image
from trimesh.util import decode_text

from mavscout.core.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3
MAX_TRIANGLES = 20_000_000
MAX_TEXTURE_SIDE = 4096
"""Larger textures are reduced."""
_TEXTURE_FOLDERS = (".", "textures", "../textures", "../materials/textures")


class TooLargeError(InputError):
    """Past a limit, which no fallback may hide."""


class Assets:
    def __init__(self, roots: Sequence[Path] = ()) -> None:
        """`roots` are the folders that `model://` and `file://` references start from."""
        self._roots = roots
        self.find = cache(self._find)
        self._textures: dict[Path, np.ndarray] = {}
        self._warnings: dict[str, dict[str, None]] = {}

    @property
    def warnings(self) -> tuple[str, ...]:
        """A line for each cause, with all that it befell."""
        return tuple(f"{cause}: {', '.join(names)}" if any(names) else cause for cause, names in self._warnings.items())

    def warn(self, cause: str, name: str = "") -> None:
        self._warnings.setdefault(cause, {})[name] = None

    def _find(self, reference: str, folder: Path) -> Path | None:
        """The file or folder that a file in `folder` means, even if it was written on Windows or another machine."""
        found = (existing(path) for text in (reference, unquote(reference)) for path in self._places(text, folder))
        return next(filter(None, found), None)

    def texture(self, reference: str, folder: Path) -> np.ndarray | None:
        """An image, or a warning."""
        name = re.split(r"[/\\]", reference.strip())[-1]
        found = (self.find(place, folder) for place in (reference, *(f"{at}/{name}" for at in _TEXTURE_FOLDERS)))
        if (path := next(filter(None, found), None)) is None or not path.is_file():
            self.warn("plain colours stand in for missing textures", name)
            return None
        if path not in self._textures:
            try:
                with Image.open(path) as image:
                    self._textures[path] = texels(image)
            except (OSError, ValueError, Image.DecompressionBombError):
                self.warn("plain colours stand in for unreadable textures", name)
        return self._textures.get(path)

    def _places(self, reference: str, folder: Path) -> Iterator[Path]:
        scheme, _, rest = reference.strip().replace("\\", "/").rpartition("://")
        if scheme in ("http", "https"):  # a Fuel address means the model of that name, if it is here
            scheme, rest = "model", re.sub(r"^.*?/models/([^/]+)(/(\d+|tip))?(/files)?", r"\1", rest)
        if not rest:
            return
        if scheme in ("", "file"):
            yield folder / rest
        yield from (root / rest for root in self._roots)
        if scheme in (
            "model",
            "package",
        ):  # a model that refers to itself, wherever it is and whatever its folder's name
            yield from (base / rest.partition("/")[2] for base in (folder, folder.parent) if "/" in rest.strip("/"))


def existing(path: Path) -> Path | None:
    """`path`, whatever the case of its name."""
    try:
        if path.exists():
            return path.resolve()
        return next(
            (other.resolve() for other in path.parent.iterdir() if other.name.lower() == path.name.lower()), None
        )
    except (OSError, ValueError):
        return None


def texels(image: Image.Image) -> np.ndarray:
    image = image.convert("RGBA").convert("RGB") if image.mode == "P" else image.convert("RGB")
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
    return np.asarray(image)


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    if path.stat().st_size > limit:
        raise TooLargeError(f"{path} is larger than the limit of {limit >> 20} MiB")
    with path.open("rb") as file:
        if file.read(24) == b"version https://git-lfs.":
            raise InputError(f"{path} is a Git LFS pointer; fetch the file with `git lfs pull`")


def check_triangles(count: int, path: Path) -> None:
    if count > MAX_TRIANGLES:
        raise TooLargeError(f"{path} has more triangles than the limit of {MAX_TRIANGLES:,}")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    check_file(path, limit)
    return decode_text(path.read_bytes()).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def with_decimal_points(text: str, symptom: str) -> str:
    """Exporters that follow the computer's language write 0,5. `symptom` finds that where only a number can be."""
    return re.sub(r"(?<=\d),(?=\d)", ".", text) if re.search(symptom, text) else text
