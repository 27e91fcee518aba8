"""Workers on this machine, each held to its own share of the cores."""

import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Event

import numpy as np
import psutil

from mavscout.core.cores import usable_cores
from mavscout.sweep.worker import Call, Reply, Worker

WORKER_MEMORY = 2 << 30
"""What a worker with the default model needs, with some to spare (bytes)."""


def worker_count(wanted: int | None, flights: int) -> int:
    """Never more than the cores. By default, as many as the free memory holds too."""
    count = wanted or psutil.virtual_memory().available // WORKER_MEMORY
    return max(min(count, usable_cores(), flights), 1)


class LocalPool:
    """A `Pool` of processes. A thread waits on each one that is busy."""

    def __init__(self, workers: list[Worker], threads: ThreadPoolExecutor, stop: Event) -> None:
        self._workers = workers
        self._threads = threads
        self._stop = stop

    def map(self, calls: Iterable[Call]) -> Iterator[tuple[int, Reply]]:
        waiting = enumerate(calls)
        idle = list(self._workers)
        busy: dict[Future[Reply], tuple[int, Worker]] = {}
        while not self._stop.is_set():
            for worker, (number, call) in zip(list(idle), waiting, strict=False):
                busy[self._threads.submit(worker.call, call)] = number, worker
                idle.remove(worker)
            if not busy:
                return
            for future in wait(busy, 0.2, FIRST_COMPLETED).done:
                number, worker = busy.pop(future)
                idle.append(worker)
                yield number, future.result()


@contextmanager
def local_pool(count: int, stop: Event) -> Iterator[LocalPool]:
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []  # other systems cannot pin a process
    workers = [Worker(share.tolist()) for share in np.array_split(cores, count)]
    with ThreadPoolExecutor(count) as threads:
        try:
            yield LocalPool(workers, threads, stop)
        finally:
            for worker in workers:
                worker.kill()
