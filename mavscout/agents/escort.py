"""Ends any agent's flight when its mission says so, and brings the drone home."""

from typing import Literal

from mavscout.agents.agent import Agent, Stop
from mavscout.agents.mission import Mission
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.robot import Command
from mavscout.planner.homing import Homing
from mavscout.planner.pilot import Pilot

Ending = Literal["explored", "found", "mapped", "budget"]


class Escort:
    def __init__(self, agent: Agent, mission: Mission, home_by: float | None) -> None:
        """With `home_by`, the drone is back at its start by that time (s)."""
        self._agent, self._mission = agent, mission
        self.ending: Ending | None = None
        """Why the agent's own work ended, once it has."""
        self._homing: Homing | None = None
        if home_by is not None:
            if not isinstance(pilot := getattr(agent, "pilot", None), Pilot):
                raise InputError("mission.return_home needs an agent that flies with a `Pilot`, as its `pilot`")
            self._homing = Homing(pilot, home_by)

    def advance(self, time: float) -> None:
        self._mission.advance(time, getattr(self._agent, "inspected", -1.0))

    def act(self, frame: Frame) -> Command | Stop:
        if self.ending is None and self._mission.is_done:
            self.ending = self._mission.until
        if self.ending is None and self._homing and self._homing.is_due(frame.time, frame.T_world_body):
            self.ending = "budget"
        if self.ending is None:
            if (command := self._agent.act(frame)) is not Stop.COMPLETE:
                return command
            self.ending = "explored"
        if self._homing is None:
            return Stop.COMPLETE
        step = self._homing.command(frame.time, frame.T_world_body)
        return step or (Stop.COMPLETE if self._homing.has_arrived else Stop.STUCK)
