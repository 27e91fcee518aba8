"""The files that a scene refers to, the limits on them, and what was wrong with them. Nothing is downloaded."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image
from trimesh.util import decode_text

from mavscout.core.errors import InputError
from mavscout.scenarios.formats import fuel

MAX_FILE_BYTES = 2 * 1024**3
MAX_TRIANGLES = 20_000_000
MAX_NODES = 500_000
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
        self._textures: dict[Path, np.ndarray | None] = {}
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
            self._textures[path] = self.decode(path, name)
        return self._textures[path]

    def decode(self, image: Path | io.BytesIO, name: str) -> np.ndarray | None:
        """(height, width, 3) uint8, or a warning."""
        try:
            with Image.open(image) as opened:
                return _texels(opened)
        except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
            self.warn("plain colours stand in for unreadable textures", name)
            return None

    def _places(self, reference: str, folder: Path) -> Iterator[Path]:
        scheme, _, rest = reference.strip().replace("\\", "/").rpartition("://")
        if not rest:
            return
        if scheme in ("", "file"):
            yield from (base / rest for base in (folder, *self._roots))
            return
        if scheme in ("http", "https"):  # a Fuel address means the cached model, or else any model of that name
            address = fuel.parse_address(rest) or fuel.Address(*rest.split("/", 2)[1:] or [rest])
            yield from fuel.cached(address)
        else:
            address = fuel.Address(*rest.split("/", 1))
        for model in filter(None, (existing(root / address.name) for root in self._roots)):
            yield fuel.versioned(model, address.version) / address.file
        if address.file:  # a model that refers to itself, wherever it is and whatever its folder's name
            yield from (base / address.file for base in (folder, folder.parent))
        if not address.owner:
            yield from fuel.cached(address)


def existing(path: Path) -> Path | None:
    """`path`, whatever the case of its names."""
    try:
        if path.exists():
            return path.resolve()
        if (parent := existing(path.parent)) is None:
            return None
        return next((other.resolve() for other in parent.iterdir() if other.name.lower() == path.name.lower()), None)
    except OSError, ValueError:
        return None


def _texels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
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


def node_numbers(path: Path) -> Iterator[int]:
    """0, 1, 2 and so on, up to the limit. Nodes that are copies of nodes can multiply without end."""
    yield from range(MAX_NODES)
    raise TooLargeError(f"{path} has more nodes than the limit of {MAX_NODES:,}")


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    check_file(path, limit)
    return decode_text(path.read_bytes()).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def with_decimal_points(text: str, symptom: str) -> str:
    """Exporters that follow the computer's language write 0,5. `symptom` finds that where only a number can be."""
    return re.sub(r"(?<=\d),(?=\d)", ".", text) if re.search(symptom, text) else text


def parse_numbers(text: str, dtype: type = float) -> np.ndarray:
    """The numbers in a text that holds nothing else."""
    if not text or text.isspace():
        return np.zeros(0, dtype)
    with warnings.catch_warnings(action="error"):  # before 2.3, NumPy only warns of a word that is no number
        try:
            return np.fromstring(with_plain_nans(text), dtype, sep=" ")
        except ValueError, DeprecationWarning:
            word = re.search(r"\S*[^-+.\deE\s]\S*", text)
            raise ValueError(f"{(word[0] if word else text)[:40]!r} stands where a number belongs") from None


def with_plain_nans(text: str) -> str:
    """Programs that were built with Visual C++ write NaN and infinity as -1.#IND00, 1.#INF or -nan(ind)."""
    if "#" in text:
        text = re.sub(r"1[.,]#[A-Z]+\d*(?:e[-+]\d+)?", "nan", text)
    return re.sub(r"nan\(\w+\)", "nan", text) if "(" in text else text
