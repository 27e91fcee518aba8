"""The library's front door: run an episode, map a recording, or ask a saved map, each with its folder.

Each is imported when it is first used, so that a command does not wait for what the others need.
"""

from typing import TYPE_CHECKING

from mavscout.core.lazy import lazy_names

if TYPE_CHECKING:
    from mavscout.runs.folder import Run
    from mavscout.runs.questions import open_search
    from mavscout.runs.recordings import RecordingConfig, map_recording
    from mavscout.runs.runner import run

__all__ = ["RecordingConfig", "Run", "map_recording", "open_search", "run"]
_HOMES = dict(zip(__all__, ("recordings", "folder", "recordings", "questions", "runner"), strict=True))
__getattr__ = lazy_names(__name__, _HOMES)
