"""The graph of all keyframes, tied by alignments and by the IMU."""

from typing import Any

import numpy as np

from mavscout.core.pose import Pose
from mavscout.slam.rgbd.factors import CONVEX, Edge, State, graph_of, gtsam, inertial_factor, motion_priors, priors
from mavscout.slam.rgbd.loops import RECENT

_FALSE = np.repeat([0.06, 0.08], 3)
"""An edge that the others keep farther than this from what it measured is false (rad, m)."""


class Graph:
    def __init__(self, start: State, inertial: bool) -> None:
        self.states = [start]
        self.doubtful: list[Edge] = []
        """The edges that the graph holds together without, any of which may be false."""
        self.rejected: set[int] = set()
        """Which of those the last optimisation left out."""
        self._inertial, self._sure = inertial, priors(start, inertial)

    @property
    def poses(self) -> list[Pose]:
        return [state.pose for state in self.states]

    def extend(self, state: State, preintegration: Any, edges: list[Edge]) -> None:
        """Add a keyframe, with its odometry. One that was relocalised has no preintegration."""
        key = len(self.states)
        self.states.append(state)
        if preintegration is not None:
            self._sure.append(inertial_factor(key - 1, key, preintegration))
            self.doubtful += edges
        else:
            self._sure += [edge.factor(CONVEX) for edge in edges] + motion_priors(key, state) * self._inertial

    def optimised(self) -> list[State]:
        """Huber's kernel is convex, so a true loop closes however far it has drifted, while a false one can pull only
        so hard, and stays open. Those that stay open are left out of a second pass. They are tried again next time,
        when there may be more to say for them."""
        factors = [edge.factor(CONVEX) for edge in self.doubtful]
        states = self._solve(factors)
        self.rejected = {row for row, edge in enumerate(self.doubtful) if edge.discord(states, _FALSE) > 1}
        if self.rejected:
            states = self._solve([factor for row, factor in enumerate(factors) if row not in self.rejected])
        return states

    def count_loops(self) -> int:
        return sum(e.second - e.first > RECENT and row not in self.rejected for row, e in enumerate(self.doubtful))

    def _solve(self, factors: list[Any]) -> list[State]:
        values, solver = gtsam.Values(), gtsam.LevenbergMarquardtParams()
        for key, state in enumerate(self.states):
            state.write(values, key, self._inertial)
        solver.setMaxIterations(20)
        solver.setRelativeErrorTol(1e-3)
        values = gtsam.LevenbergMarquardtOptimizer(graph_of(self._sure + factors), values, solver).optimize()
        return [State.read(values, key) for key in range(len(self.states))]
