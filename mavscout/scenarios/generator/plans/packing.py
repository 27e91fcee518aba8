"""Cutting a skeleton's blocks into one storey's rooms."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.plans.programmes import Need, Storey
from mavscout.scenarios.generator.plans.skeleton import Skeleton
from mavscout.scenarios.generator.plans.spaces import NoFitError, Rect

_MOST_STRETCH = 1.7


@dataclass
class _Block:
    rect: Rect
    """Transposed if need be, so that it is cut along x."""
    transposed: bool
    needs: list[Need] = field(default_factory=list)

    def length_for(self, need: Need) -> float:
        return max(need.width, need.area / self.rect.size[1])

    @property
    def spare(self) -> float:
        return self.rect.size[0] - sum(map(self.length_for, self.needs))

    def cut(self, rng: Generator) -> list[tuple[str, Rect]]:
        """Its rooms, in a random order, stretched to fill it."""
        needs = [self.needs[index] for index in rng.permutation(len(self.needs))]
        lengths = np.array([self.length_for(need) for need in needs])
        if lengths.sum() * _MOST_STRETCH < self.rect.size[0]:
            raise NoFitError
        shares = lengths**2 * rng.uniform(0.5, 1.5, len(needs))
        cuts = (self.rect.x0 + np.cumsum([0, *(lengths + self.spare * shares / shares.sum())])).tolist()
        rects = [self.rect._replace(x0=x0, x1=x1) for x0, x1 in pairwise(cuts)]
        return [(n.label, rect.transposed() if self.transposed else rect) for n, rect in zip(needs, rects, strict=True)]


def pack_rooms(rng: Generator, skeleton: Skeleton, storey: Storey) -> list[tuple[str, Rect]]:
    """Labelled rectangles that fill the blocks. The largest rooms choose first."""
    blocks = [_Block(row, False) for row in skeleton.rows] + [_Block(end.transposed(), True) for end in skeleton.ends]
    required = sorted(storey.required, key=lambda need: -need.area)
    for index, need in enumerate(required + storey.optional):
        if fitting := [block for block in blocks if block.spare >= block.length_for(need)]:
            max(fitting, key=lambda block: block.spare * rng.uniform(0.3, 1)).needs.append(need)
        elif index < len(required):
            raise NoFitError
    return [room for block in blocks for room in block.cut(rng)]
