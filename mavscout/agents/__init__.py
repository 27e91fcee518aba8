"""Policies: a frame in, a command out."""

from mavscout.agents.agent import Agent, Briefing, Inspecting, Intending, Piloted
from mavscout.agents.findanything import FindAnythingAgent
from mavscout.agents.frontier import FrontierAgent
from mavscout.agents.random_walk import RandomAgent
from mavscout.agents.registry import AGENTS, ignores_query, load_agent
from mavscout.agents.scout import ScoutAgent
from mavscout.core.robot import Stop
from mavscout.planner.intent import Intent

__all__ = [
    "AGENTS",
    "Agent",
    "Briefing",
    "FindAnythingAgent",
    "FrontierAgent",
    "Inspecting",
    "Intending",
    "Intent",
    "Piloted",
    "RandomAgent",
    "ScoutAgent",
    "Stop",
    "ignores_query",
    "load_agent",
]
