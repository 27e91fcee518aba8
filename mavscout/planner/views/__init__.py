"""Sampling-based next-best-view planning."""

from mavscout.planner.views.frontiers import FrontierSampler
from mavscout.planner.views.next_best_view import NextBestViewPlanner
from mavscout.planner.views.viewpoints import Viewer, Viewpoint

__all__ = ["FrontierSampler", "NextBestViewPlanner", "Viewer", "Viewpoint"]
