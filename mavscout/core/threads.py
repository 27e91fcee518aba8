"""Work that is shared among the cores. Kernels run without the GIL, so plain threads do."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

import numba
from threadpoolctl import threadpool_limits


def share_out(job: Callable[[int, int], None], most: int) -> None:
    """Call `job(part, parts)` for each of at most so many parts, side by side. No result may depend on their number.

    It keeps to `NUMBA_NUM_THREADS`, which is the number of usable cores unless it is set, as it is in sweeps.
    """
    parts = max(min(numba.config.NUMBA_NUM_THREADS, most), 1)  # type: ignore[attr-defined]
    with ThreadPoolExecutor(parts) as threads:
        others = [threads.submit(job, part, parts) for part in range(1, parts)]
        job(0, parts)
    for other in others:
        other.result()


def serial_blas() -> AbstractContextManager[object]:
    """Our products are small, and after each one BLAS's idle threads would spin on the cores that the model needs."""
    return threadpool_limits(1, "blas")
