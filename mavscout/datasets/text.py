"""Tables of numbers and small JSON files, with errors that name the file and the line."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError

from mavscout.core.config import first_fault
from mavscout.core.errors import InputError

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_MSVC_NOT_FINITE = re.compile(r"\b1\.#(?:INF|IND|[QS]NAN)[\de+]*|\bnan\(\w*\)", re.IGNORECASE)
"""How Microsoft's C library prints infinity and NaN."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to read `path` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None


class ColumnOrderError(InputError):
    """A table whose heading has the right columns in the wrong order."""


class Line(NamedTuple):
    path: Path
    number: int
    text: str

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {cause}")

    def split(self) -> tuple[Line, Line]:
        """The first field, and the rest."""
        first, rest = [*_SEPARATOR.split(self.text, maxsplit=1), ""][:2]
        return self._replace(text=first), self._replace(text=rest)

    def numbers(self, count: int, meaning: str, finite: bool = True) -> list[float]:
        try:
            values = [float(field.strip('"')) for field in _SEPARATOR.split(self.text)]
        except ValueError:
            raise self.fault(f"expected {meaning}, or a comment after #; got {self.text!r:.80}") from None
        if len(values) != count:
            raise self.fault(f"expected {meaning}; got {len(values)} numbers, not {count}, in {self.text!r:.80}")
        if finite and not all(map(math.isfinite, values)):
            raise self.fault(f"expected {meaning}; {self.text!r:.80} is not finite")
        return values


def read_lines(path: Path, *headers: str) -> Iterator[Line]:
    """The lines that hold something, without comments, or a row that spells out the columns as a header does."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            text = _MSVC_NOT_FINITE.sub("nan", line).partition("#")[0].strip().rstrip(",; \t")
            is_heading = headers and not text[:1].isdigit() and _is_heading(Line(path, number, text or line), headers)
            if text and not is_heading:
                yield Line(path, number, text)


def _is_heading(line: Line, headers: tuple[str, ...]) -> bool:
    """The same columns in another order are an error."""
    names = re.findall(r'[^\s,;"#]+', line.text.lower())
    orders = [header.split() for header in headers]
    known = [name for name in names if name in orders[0]]
    if len(names) == len(orders[0]) and all(known != sorted(known, key=order.index) for order in orders):
        raise ColumnOrderError(line.fault(f"the columns are `{' '.join(names)}`, and must be `{headers[0]}`"))
    return len(names) == len(orders[0]) and len(known) >= len(names) / 2


def read_table(path: Path, columns: int, meaning: str, finite: bool = True, header: str = "") -> np.ndarray:
    """(n, columns)."""
    rows = (line.numbers(columns, meaning, finite) for line in read_lines(path, *[header] if header else []))
    return np.fromiter(rows, np.dtype((float, (columns,))))


def read_matrix(path: Path, size: int, finite: bool = True) -> np.ndarray:
    matrix = read_table(path, size, f"a row of a {size}x{size} matrix", finite)
    if len(matrix) != size:
        raise InputError(f"{path}: expected a {size}x{size} matrix; got {len(matrix)} rows")
    return matrix


def read_json[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    with reading(path):
        text = path.read_text("utf-8-sig")
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
