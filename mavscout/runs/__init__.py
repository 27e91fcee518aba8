"""The library's front door: run an episode, map a recording, or ask a saved map, each with its folder."""

from mavscout.runs.questions import open_search
from mavscout.runs.recordings import RecordingConfig, map_recording
from mavscout.runs.runner import Run, run

__all__ = ["RecordingConfig", "Run", "map_recording", "open_search", "run"]
