"""Sets of valued samples as bits: what a whole tour adds is then a union and a count.

Samples of much the same value share a word, and all take its mean.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel

_SPREAD = 2.0
"""The greatest ratio of two values in one word."""
u64 = np.uint64


class Layout(NamedTuple):
    """Which bit each sample has."""

    samples: np.ndarray
    """Those with a value."""
    bits: np.ndarray
    values: np.ndarray
    """(words,)."""

    @staticmethod
    def of(values: np.ndarray) -> Layout:
        samples = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
        bits = _bits(values[samples])
        means = np.bincount(bits >> 6, values[samples]) / np.bincount(bits >> 6)
        return Layout(samples, bits, means.astype(np.float32))

    def sets(self, masks: np.ndarray, width: int) -> np.ndarray:
        """From (samples, places) masks of `width` bits, to (places, width, words)."""
        return _sets(self, masks, width)

    def members(self, words: np.ndarray) -> np.ndarray:
        """The samples in a set."""
        return self.samples[np.unpackbits(words.view(np.uint8), bitorder="little")[self.bits] > 0]


@kernel
def _bits(values: np.ndarray) -> np.ndarray:
    bits = np.empty(len(values), np.int64)
    bit, greatest = 0, 0.0
    for n in range(len(values)):
        if _SPREAD * values[n] < greatest:
            bit += -bit % 64
        if bit % 64 == 0:
            greatest = values[n]
        bits[n] = bit
        bit += 1
    return bits


@kernel
def _sets(layout: Layout, masks: np.ndarray, width: int) -> np.ndarray:
    sets = np.zeros((masks.shape[1], width, len(layout.values)), np.uint64)
    for n in range(len(layout.samples)):
        row, bit = masks[layout.samples[n]], layout.bits[n]
        for place in range(len(row)):
            for k in range(width if row[place] else 0):
                sets[place, k, bit >> 6] |= u64(row[place] >> k & 1) << u64(bit & 63)
    return sets


@inline
def worth_of(values: np.ndarray, sight: np.ndarray, seen: np.ndarray) -> float:
    """Of the samples in the set `sight` and not in `seen`, given the `values` of the words."""
    total = np.float32(0)
    for word in range(len(seen)):
        total += values[word] * np.float32(np.int32(_count(sight[word] & ~seen[word])))
    return float(total)


@inline
def _count(word: np.uint64) -> np.uint64:
    """Of its bits. The compiler knows this form, and makes it one instruction."""
    word = word - (word >> u64(1) & u64(0x5555555555555555))
    word = (word & u64(0x3333333333333333)) + (word >> u64(2) & u64(0x3333333333333333))
    return (word + (word >> u64(4)) & u64(0x0F0F0F0F0F0F0F0F)) * u64(0x0101010101010101) >> u64(56)
