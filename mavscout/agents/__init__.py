"""Policies: a frame in, a command out."""

from mavscout.agents.agent import Agent, Briefing, Intent, Stop
from mavscout.agents.registry import AGENTS, ignores_query, load_agent

__all__ = ["AGENTS", "Agent", "Briefing", "Intent", "Stop", "ignores_query", "load_agent"]
