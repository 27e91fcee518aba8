"""The mission executive: it lets the agent fly until the mission is done, and brings the robot home."""

import math
from typing import Literal

from mavscout.agents import Agent, Inspecting, Piloted
from mavscout.autonomy.mission import Mission
from mavscout.autonomy.progress import Progress
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.robot import Command, Stop
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.homing import Homing
from mavscout.planner.views.openings import Opening, find_openings

Ending = Literal["explored", "found", "mapped", "budget", "lost"]


class Executive:
    def __init__(self, agent: Agent, mission: Mission, home_within: float | None) -> None:
        """With `home_within`, the robot is back at its start that long after the first frame (s)."""
        self._agent = agent
        self._mission = mission
        self.ending: Ending | None = None
        """Why the agent's own work ended, once it has."""
        self.openings: list[Opening] = []
        """Those that were left when the agent had nothing more to see."""
        self.pilot = agent.pilot if isinstance(agent, Piloted) and isinstance(agent.pilot, Pilot) else None
        self._progress = Progress(self.pilot) if self.pilot and self.pilot.is_cautious else None
        self._first_time: float | None = None
        self._homing: Homing | None = None
        if home_within is not None:
            if self.pilot is None:
                raise InputError("mission.return_home needs an agent that flies with a `Pilot`, as its `pilot`")
            self._homing = Homing(self.pilot, home_within)

    def advance(self, time: float) -> None:
        """Call it at each frame."""
        if self._first_time is None:
            self._first_time = time
        inspected = self._agent.inspected if isinstance(self._agent, Inspecting) else -math.inf
        self._mission.advance(time - self._first_time, inspected - self._first_time)

    def act(self, frame: Frame) -> Command | Stop:
        if self.ending is None and self._mission.is_done:
            self.ending = self._mission.until
        if self.ending is None and self._homing and self._homing.is_due(frame.time, frame.T_world_body):
            self.ending = "budget"
        if self.ending is None:
            command = self._agent.act(frame)
            if command is not Stop.COMPLETE and not (self._progress and self._progress.has_stalled()):
                return command
            self.ending = "explored"
            self.openings = [] if self.pilot is None else find_openings(self.pilot.routes())
        done = Stop.BLOCKED if self.openings else Stop.COMPLETE
        if self._homing is None:
            return done
        command_home = self._homing.command(frame.time, frame.T_world_body)
        return command_home or (done if self._homing.has_arrived else Stop.STUCK)
