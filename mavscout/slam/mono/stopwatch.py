"""Where the time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import process_time


class Stopwatch:
    """Sums the time spent inside `with watch("stage"):` blocks."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        """Of CPU time, by stage."""

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = process_time()
        yield
        self.seconds[stage] += process_time() - started
