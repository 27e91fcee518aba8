"""Named arrays in NumPy's .npz layout, without pickle."""

import io
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

_END = b"PK\x05\x06"
"""How the last 22 bytes of a zip file begin, unless it has a comment."""


def write_archive(file: BinaryIO, arrays: Mapping[str, np.ndarray]) -> None:
    """As `np.savez_compressed`, at the fastest level: its own takes five times as long over a map."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(file: BinaryIO) -> dict[str, np.ndarray]:
    """A damaged one raises `ValueError`.

    Each member passes its checksum before it is parsed. NumPy parses first, and may never get to the checksum.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(member)))
                for member in archive.infolist()
            }
    except MemoryError:
        raise
    except Exception as error:  # zipfile raises a dozen kinds, as a flipped bit names a password or another codec
        raise ValueError(str(error) or type(error).__name__) from error
    file.seek(-22, io.SEEK_END)
    end = file.read()
    if end.startswith(_END) and int.from_bytes(end[10:12], "little") != len(arrays):  # zipfile does not count them
        raise ValueError("some of its arrays are missing")
    return arrays
