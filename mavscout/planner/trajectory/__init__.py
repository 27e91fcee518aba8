"""Paths and trajectories: where the robot may fly, the shortest routes there, and their smoothing and timing."""

from mavscout.planner.trajectory.timing import Trajectory

__all__ = ["Trajectory"]
