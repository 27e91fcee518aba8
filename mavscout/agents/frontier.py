"""`frontier`: the baseline of Dai et al. (2020)."""

import numpy as np

from mavscout.agents.agent import Briefing
from mavscout.core.frame import Frame
from mavscout.core.robot import Command, Stop
from mavscout.planner.intent import Intent
from mavscout.planner.pilot import Pilot
from mavscout.planner.views import NextBestViewPlanner, Viewer, Viewpoint


class FrontierAgent:
    """Flies to the viewpoint of a frontier that has the most gain for its time. It ignores the query."""

    ignores_query = True

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self.pilot = Pilot(briefing.map, briefing.robot, briefing.planner, briefing.bounds)
        self.planner = NextBestViewPlanner(self.pilot, briefing.planner, briefing.rng, self.rank)

    @property
    def intent(self) -> Intent | None:
        return self.planner.intent

    def act(self, frame: Frame) -> Command | Stop:
        self.planner.observe(frame)
        return self.planner.command()

    def rank(self, viewer: Viewer, views: list[Viewpoint]) -> tuple[list[Viewpoint], np.ndarray]:
        """`views`, filled up to the number of candidates, and their utilities. Override it to value them otherwise."""
        return self.planner.rank(viewer, views)
