"""Workers on a Ray cluster. Scenes, ground truth and results travel through Ray: no file system is shared.

A Ray worker hands its calls to a `Worker` of its own, so crashes, hangs and logs are treated as on one machine. What
is left to Ray is the loss of a worker or a node, after which it makes the call again elsewhere.
"""

import logging
import os
import socket
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import islice
from threading import Event
from typing import Any

import ray
from ray.exceptions import RayError

from mavscout.core.errors import InputError
from mavscout.sweep.fingerprints import own_modules
from mavscout.sweep.worker import Call, Reply, Worker

_RETRIES = 5
_CONNECT_SECONDS = 10


class RayPool:
    """A `Pool` of Ray tasks, with at most `workers` at a time, or by default one for each CPU of the cluster."""

    def __init__(self, workers: int | None, stop: Event) -> None:
        self._workers = workers
        self._stop = stop

    def map(self, calls: Iterable[Call]) -> Iterator[tuple[int, Reply]]:
        """Calls are submitted a few at a time, to keep their order. One more than the CPUs prompts an autoscaler."""
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
        waiting = enumerate(calls)
        put_once = cache(ray.put)
        busy: dict[Any, int] = {}
        while not self._stop.is_set():
            limit = self._workers or int(ray.cluster_resources().get("CPU", 0)) + 1
            for number, call in islice(waiting, max(limit - len(busy), 0)):
                busy[task.remote(call._replace(shared=b""), put_once(call.shared))] = number
            if not busy:
                return
            for ready in ray.wait(list(busy), timeout=0.5)[0]:
                yield busy.pop(ready), _reply(ready)


@contextmanager
def ray_pool(address: str, workers: int | None, agents: Sequence[str], stop: Event) -> Iterator[RayPool]:
    """Join a running cluster, and send it the code of the user's agents."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        if address != "auto":
            _check_reachable(address)
        ray.init(address, runtime_env=_code_of(agents), logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot join a Ray cluster at {address}: {error}") from None
    try:
        yield RayPool(workers, stop)
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying a wrong address for minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal()) or "/" in host:
        raise ValueError("give its head as HOST:PORT, or auto, and run this on one of its nodes")
    socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()


def _code_of(agents: Sequence[str]) -> dict[str, list[str]] | None:
    """The package, or lone module, of each agent that is named as `module:Class`."""
    names = {module.__name__.partition(".")[0] for agent in agents if ":" in agent for module in own_modules(agent)}
    modules = [sys.modules[name] for name in sorted(names)]
    paths = [next(iter(getattr(module, "__path__", [module.__file__]))) for module in modules]
    own = [path for path in paths if "site-packages" not in path]
    return {"py_modules": own} if own else None


def _call(call: Call, shared: bytes) -> Reply:
    return _worker().call(call._replace(shared=shared))


@cache
def _worker() -> Worker:
    return Worker()


def _reply(ready: Any) -> Reply:
    try:
        return ray.get(ready)
    except RayError as error:
        return Reply(error=f"Ray gave up on it: {type(error).__name__}", log=str(error))
