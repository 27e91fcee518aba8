"""Policies: a frame in, a command out."""

from mavscout.agents.agent import Agent, Briefing, Stop
from mavscout.agents.registry import AGENTS, ignores_query, load_agent

__all__ = ["AGENTS", "Agent", "Briefing", "Stop", "ignores_query", "load_agent"]
