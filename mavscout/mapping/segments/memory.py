"""CrossMaps: tile embeddings in a top-down grid for each storey, with a short-term and a long-term memory."""

from typing import NamedTuple

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.cells import cell_keys, unpack
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.mapping.config import MemoryConfig
from mavscout.perception.encoder import Encoder, Features, tiling, unit
from mavscout.perception.evidence import Evidence, EvidenceConfig, range_confidence, side_bits

SCALES = ((4, 8), (8, 16))
"""Rows and columns of tiles."""
MIX = 0.35, 0.65
_POINTS_ACROSS = 160
_LEAST_STOREY, _UNDER_FLOOR, _MISTAKEN_FLOOR = 2.0, 0.3, 1.2
"""m."""


class Tiles(NamedTuple):
    """A frame, ready to be remembered."""

    embeddings: np.ndarray
    """Of the fine tiles, each mixed with the coarse one that holds it."""
    points: np.ndarray
    tiles: np.ndarray
    confidences: np.ndarray
    sides: np.ndarray
    floors: np.ndarray
    """The heights of the floors in view."""
    time: float


class Cells(NamedTuple):
    """One of the two memories."""

    points: np.ndarray
    """(n, 3): each cell's centre, at its storey's floor."""
    embeddings: np.ndarray
    coherence: np.ndarray
    confidence: np.ndarray


def describe_tiles(
    frame: Frame, features: Features, encoder: Encoder, floors: np.ndarray, config: MemoryConfig
) -> Tiles:
    step = max(round(frame.camera.width / _POINTS_ACROSS), 1)
    depth = frame.depth[::step, ::step]
    coarse, fine = (tiling(scale, depth.shape) for scale in SCALES)
    if config.crops:
        large, small = (encoder.encode_pictures(_crops(frame, *scale)) for scale in SCALES)
    else:
        large, small = features.pool(coarse), features.pool(fine)
    holders = np.zeros(len(small), int)
    holders[fine] = coarse
    points, measured = frame.points(step), np.isfinite(depth)
    sides = side_bits(points - frame.T_world_camera.position)
    embeddings = unit(MIX[0] * large[holders] + MIX[1] * small)
    return Tiles(embeddings, points, fine[measured], range_confidence(depth[measured]), sides, floors, frame.time)


def _crops(frame: Frame, down: int, across: int) -> list[np.ndarray]:
    assert frame.colour is not None
    return [crop for strip in np.array_split(frame.colour, down) for crop in np.array_split(strip, across, axis=1)]


class Memory:
    def __init__(self, config: MemoryConfig, dimensions: int) -> None:
        self._config = config
        self._recent = Evidence(config, dimensions)
        self._lasting = Evidence(EvidenceConfig(conflict=config.conflict, enough=1), dimensions)
        """The same rows are the same cells. These neither fade nor have a cap."""
        self._rows: dict[int, int] = {}
        self._floors: list[float] = []
        self._hung = np.zeros((0, 3))
        """For each row: the submap that last saw it, and its x and y from its cell's centre as that has moved it."""

    def add(self, tiles: Tiles, submap: int = -1) -> None:
        """Points more than `height` above their floor, the ceiling among them, stay out."""
        self._learn_floors(tiles)
        heights = tiles.points[:, 2:] - self._floors
        points, storeys = np.nonzero((heights > -_UNDER_FLOOR) & (heights < self._config.height))
        cells = np.column_stack([tiles.points[points, :2] / self._config.cell, storeys])
        keys, places = np.unique(cell_keys(cells, 1.0), return_inverse=True)
        rows = np.array([self._rows.setdefault(key, len(self._rows)) for key in keys.tolist()], int)
        self._recent.extend(len(self._rows))
        self._lasting.extend(len(self._rows))
        self._hung = grown(self._hung, len(self._rows))
        self._hung[rows] = submap, 0, 0
        views = tiles.tiles[points], tiles.confidences[points], tiles.sides[points]
        self._recent.add(rows[places], *views, tiles.embeddings, tiles.time)
        self._promote(rows, tiles.time)

    def move(self, submap: int, T_new_old: Pose) -> None:
        """Carry along the cells that a submap was the last to see. `settle` must follow."""
        rows = np.flatnonzero(self._hung[:, 0] == submap)
        centres = self._centres()[rows]
        self._hung[rows, 1:] = (T_new_old.apply(centres + self._hung[rows, 1:] @ np.eye(2, 3)) - centres)[:, :2]

    def settle(self) -> None:
        """Put each row in the cell that it has been moved to. Where several meet, the one seen last stays."""
        steps = np.round(self._hung[:, 1:] / self._config.cell)
        self._hung[:, 1:] -= steps * self._config.cell
        keys = cell_keys(unpack(self._keys) + steps @ np.eye(2, 3) + 0.5, 1.0)
        latest = np.argsort(-self._recent["times"], kind="stable")
        kept = np.sort(latest[np.unique(keys[latest], return_index=True)[1]])
        for table in (self._recent, self._lasting):
            table.restore({name: array[kept] for name, array in table.arrays().items()})
        self._rows, self._hung = {key: row for row, key in enumerate(keys[kept].tolist())}, self._hung[kept]

    def restart_clock(self) -> None:
        """Make the latest view's time 0, so that cells go on fading in an episode that starts from this memory."""
        self._recent["times"][:] -= self._recent["times"].max(initial=0)

    @property
    def short_term(self) -> Cells:
        return self._cells(self._recent, float(self._recent["times"].max(initial=0)))

    @property
    def long_term(self) -> Cells:
        return self._cells(self._lasting, 0.0)

    def arrays(self) -> dict[str, np.ndarray]:
        tables = {"recent": self._recent, "lasting": self._lasting}
        arrays = {f"{table}.{name}": array for table, rows in tables.items() for name, array in rows.arrays().items()}
        return arrays | {"keys": self._keys, "floors": np.array(self._floors)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        for table, rows in (("recent", self._recent), ("lasting", self._lasting)):
            rows.restore({name: arrays[f"{table}.{name}"] for name in rows.arrays()})
        self._rows = {key: row for row, key in enumerate(arrays["keys"].tolist())}
        self._floors, self._hung = arrays["floors"].tolist(), np.tile([-1.0, 0, 0], (len(self._rows), 1))

    def _promote(self, rows: np.ndarray, time: float) -> None:
        """A confident cell is added to long-term memory, or replaces what is there if they contradict each other."""
        config, recent = self._config, self._recent
        ready = (recent.confidence(time, rows) >= config.least_confidence) & (
            recent.coherence(rows) >= config.least_coherence
        )
        rows = rows[ready & (np.bitwise_count(recent["sides"][rows]) >= config.least_sides)]
        embeddings, lasting = unit(recent["sums"][rows]), self._lasting
        lasting.clear(rows[(embeddings * unit(lasting["sums"][rows])).sum(1) < config.contradiction])
        lasting.add(rows, np.arange(len(rows)), recent.confidence(time, rows), recent["sides"][rows], embeddings, time)

    def _learn_floors(self, tiles: Tiles) -> None:
        """The first guess, the lowest point in view, may be a table: a floor that turns up just below corrects it."""
        self._floors = self._floors or [float(tiles.points[:, 2].min())]
        for height in tiles.floors.tolist():
            nearest = int(np.argmin(np.abs(np.subtract(self._floors, height))))
            if abs(height - self._floors[nearest]) >= _LEAST_STOREY:
                self._floors.append(height)
            elif 0 < self._floors[nearest] - height < _MISTAKEN_FLOOR:
                self._floors[nearest] = height

    @property
    def _keys(self) -> np.ndarray:
        return np.array(list(self._rows), np.int64)

    def _centres(self) -> np.ndarray:
        cells = unpack(self._keys)
        return np.column_stack([(cells[:, :2] + 0.5) * self._config.cell, np.take(self._floors, cells[:, 2])])

    def _cells(self, evidence: Evidence, time: float) -> Cells:
        rows = np.flatnonzero(evidence["weights"])
        points = self._centres()[rows]
        return Cells(points, unit(evidence["sums"][rows]), evidence.coherence(rows), evidence.confidence(time, rows))
