"""Named arrays in NumPy's .npz layout, without pickle."""

import zipfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np


def write_archive(file: BinaryIO, arrays: Mapping[str, np.ndarray]) -> None:
    """As `np.savez_compressed`, at the fastest level: its own takes five times as long over a map."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(file: BinaryIO) -> dict[str, np.ndarray]:
    with np.lib.npyio.NpzFile(file) as archive:
        return dict(archive)
