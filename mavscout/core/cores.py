"""How many cores this process may use, and work that is shared among them."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(job: Callable[[int, int], None], most: int) -> None:
    """Call `job(part, parts)` for each of at most so many parts, side by side. No result may depend on their number."""
    parts = max(min(usable_cores(), most), 1)
    with ThreadPoolExecutor(parts) as threads:
        others = [threads.submit(job, part, parts) for part in range(1, parts)]
        job(0, parts)
    for other in others:
        other.result()
