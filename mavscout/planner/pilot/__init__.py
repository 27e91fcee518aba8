"""Tracking and safety: following a trajectory, braking, flying among things that move, and the ways back."""

from mavscout.planner.pilot.tracking import Pilot

__all__ = ["Pilot"]
