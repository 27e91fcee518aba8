"""Recorded sequences as frames, and frames as a recorded sequence."""

from mavscout.core.frame import UnposedFrame
from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.layouts import open_footage, open_sequence, open_video
from mavscout.datasets.recording import Recording
from mavscout.datasets.unposed import UnposedSequence
from mavscout.datasets.writer import SequenceWriter

__all__ = [
    "Recording",
    "SequenceConfig",
    "SequenceWriter",
    "UnposedFrame",
    "UnposedSequence",
    "open_footage",
    "open_sequence",
    "open_video",
]
