"""Running an episode into a run folder."""

from mavscout.runs.runner import Run, run

__all__ = ["Run", "run"]
