"""The pose graph over all keyframes, with their IMU factors."""

from typing import Any

import numpy as np

from mavscout.core.pose import Pose
from mavscout.slam.rgbd.factors import (
    HUBER,
    CameraState,
    PoseEdge,
    Standstill,
    factor_graph,
    gtsam,
    imu_factor,
    initial_priors,
    motion_priors,
)
from mavscout.slam.rgbd.loops import MIN_LOOP_GAP

_OUTLIER_TOLERANCE = np.repeat([0.06, 0.08], 3)
"""An edge whose error is still larger than this after optimisation is an outlier (rad, m)."""


class PoseGraph:
    """A node for each keyframe, by its number. Edges that the graph is connected without may be rejected."""

    def __init__(self, start: CameraState, inertial: bool, standstill: Standstill | None = None) -> None:
        self.states = [start]
        self.rejectable: list[PoseEdge] = []
        """Loop closures, and the visual odometry that has an IMU factor beside it."""
        self.rejected: set[int] = set()
        """The indices of those that the last optimisation left out."""
        self._inertial = inertial
        self._trusted_factors = initial_priors(start, inertial, standstill)

    @property
    def poses(self) -> list[Pose]:
        return [state.pose for state in self.states]

    def add_node(self, state: CameraState, preintegration: Any, edges: list[PoseEdge]) -> None:
        """Add a keyframe with its odometry. `preintegration` is None without an IMU, and after relocalisation."""
        key = len(self.states)
        self.states.append(state)
        if preintegration is not None:
            self._trusted_factors.append(imu_factor(key - 1, key, preintegration))
            self.rejectable += edges
            return
        self._trusted_factors += [edge.factor(HUBER) for edge in edges]
        if self._inertial:
            self._trusted_factors += motion_priors(key, state)

    def optimised(self) -> list[CameraState]:
        """The optimum, which is not yet written to `states`.

        Huber's kernel is convex, so a true loop closes however far it has drifted, while a false one has a bounded pull
        and stays open. Those that stay open are left out of a second pass. They are tried again in the next call, when
        other edges may support them.
        """
        factors = [edge.factor(HUBER) for edge in self.rejectable]
        states = self._solve(factors)
        self.rejected = {i for i, edge in enumerate(self.rejectable) if edge.residual(states, _OUTLIER_TOLERANCE) > 1}
        if self.rejected:
            states = self._solve([factor for i, factor in enumerate(factors) if i not in self.rejected])
        return states

    def count_loops(self) -> int:
        accepted = (edge for i, edge in enumerate(self.rejectable) if i not in self.rejected)
        return sum(edge.second - edge.first > MIN_LOOP_GAP for edge in accepted)

    def _solve(self, factors: list[Any]) -> list[CameraState]:
        values = gtsam.Values()
        for key, state in enumerate(self.states):
            state.write(values, key, self._inertial)
        parameters = gtsam.LevenbergMarquardtParams()
        parameters.setMaxIterations(20)
        parameters.setRelativeErrorTol(1e-3)
        graph = factor_graph(self._trusted_factors + factors)
        values = gtsam.LevenbergMarquardtOptimizer(graph, values, parameters).optimize()
        return [CameraState.read(values, key) for key in range(len(self.states))]
