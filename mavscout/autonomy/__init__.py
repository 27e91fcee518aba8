"""The autonomy stack: localise, map, follow the mission, act."""

from mavscout.autonomy.config import StackConfig
from mavscout.autonomy.stack import Stack

__all__ = ["Stack", "StackConfig"]
