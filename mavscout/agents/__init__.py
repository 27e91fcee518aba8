"""Policies: a frame in, a command out."""

from mavscout.agents.agent import Agent
from mavscout.agents.findanything import FindAnythingAgent
from mavscout.agents.frontier import FrontierAgent

AGENTS: dict[str, type[Agent]] = {"findanything": FindAnythingAgent, "frontier": FrontierAgent}
