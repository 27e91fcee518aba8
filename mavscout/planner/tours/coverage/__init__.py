"""`scout`'s global plan: a coverage path through all that is left to see, which its tours follow."""

from mavscout.planner.tours.coverage.graph import CoverageGraph
from mavscout.planner.tours.coverage.planner import CoveragePlanner, Guidance
from mavscout.planner.tours.coverage.unknown import unknown_places

__all__ = ["CoverageGraph", "CoveragePlanner", "Guidance", "unknown_places"]
