"""Recorded sequences as frames, and frames as a recorded sequence."""

from mavscout.core.frame import UnposedFrame
from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.footage import Footage
from mavscout.datasets.layouts import open_film, open_footage, open_sequence
from mavscout.datasets.recording import Recording
from mavscout.datasets.writer import SequenceWriter

__all__ = [
    "Footage",
    "Recording",
    "SequenceConfig",
    "SequenceWriter",
    "UnposedFrame",
    "open_film",
    "open_footage",
    "open_sequence",
]
