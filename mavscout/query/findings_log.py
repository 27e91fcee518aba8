"""When each finding was first reported. An earlier one in or near its box counts as the same."""

from typing import NamedTuple

import numpy as np

from mavscout.query.finding import Finding

_SAME = 0.3
"""m."""


class Reported(NamedTuple):
    finding: Finding
    time: float


class FindingsLog:
    def __init__(self) -> None:
        self.standing: list[Reported] = []
        """Best first. A finding that the map no longer supports is withdrawn."""
        self._earlier: list[Reported] = []

    @property
    def positions(self) -> np.ndarray:
        return np.array([finding.position for finding, _ in self.standing]).reshape(-1, 3)

    def update(self, time: float, findings: list[Finding]) -> None:
        self.standing = []
        for finding in findings:
            same = [old for old in self._earlier if finding.box.distance(old.finding.position) <= _SAME]
            self.standing.append(Reported(finding, min((old.time for old in same), default=time)))
            if not same:
                self._earlier.append(self.standing[-1])
