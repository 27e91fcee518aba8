import io

import numpy as np

from mavscout.core.archive import read_archive, write_archive


def test_whichever_bit_is_flipped_it_is_refused_or_reads_the_same():
    arrays = {"a": np.arange(90.0).reshape(30, 3), "b/c": np.array("text"), "d": np.zeros(9000, np.uint8)}
    write_archive(file := io.BytesIO(), arrays)
    refused, bits = 0, 8 * len(file.getvalue())
    for bit in range(bits):
        damaged = bytearray(file.getvalue())
        damaged[bit // 8] ^= 1 << bit % 8
        try:
            read = read_archive(io.BytesIO(damaged))
        except ValueError:
            refused += 1
        else:  # the bit is of a date, a version or a size that zip holds twice
            assert read.keys() == arrays.keys()
            assert all(read[name].dtype == a.dtype and np.array_equal(read[name], a) for name, a in arrays.items())
    assert refused > bits / 2
