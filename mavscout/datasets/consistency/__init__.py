"""Whether overlapping frames agree, and the likely cause if they do not."""

from mavscout.datasets.consistency.check import check_consistency
from mavscout.datasets.consistency.setup import Setup

__all__ = ["Setup", "check_consistency"]
