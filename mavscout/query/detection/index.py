"""A map's objects as they stand at one moment, with all their crops in one table. Any thread may read it."""

from weakref import WeakKeyDictionary

import numpy as np

from mavscout.mapping.map import Map
from mavscout.mapping.objects.layer import Crop, Objects
from mavscout.perception.encoder import Encoder
from mavscout.query.concept import noun_odds
from mavscout.query.finding import CropView


class ObjectIndex:
    """Only the objects that have crops are in it."""

    def __init__(self, map: Map, encoder: Encoder, earlier: ObjectIndex | None) -> None:
        objects = map.objects
        rows = [row for row, crops in enumerate(objects.crops) if crops]
        self.revision = map.revision.objects
        self.crops = [objects.crops[row] for row in rows]
        self.points = objects["points"][rows]
        self.sightings = objects["sightings"][rows]
        self.starts = np.cumsum([0, *(len(crops) for crops in self.crops)])[:-1]
        """Each object's first row in the arrays below."""
        self._all = [crop for crops in self.crops for crop in crops]
        self.embeddings = np.array([crop.embedding for crop in self._all], np.float32).reshape(-1, encoder.dimensions)
        self.totals = self._totals(encoder, earlier)
        """Their `noun_odds`."""
        self._anchors = [submap.T_world_submap for submap in map.submaps]

    @staticmethod
    def of(map: Map, encoder: Encoder) -> ObjectIndex:
        index = _INDICES.get(map.objects)
        if index is None or index.revision != map.revision.objects:
            index = _INDICES[map.objects] = ObjectIndex(map, encoder, index)
        return index

    def __len__(self) -> int:
        return len(self.crops)

    def view(self, crop: Crop) -> CropView:
        photo = crop.photo
        return CropView(photo.jpeg, crop.window, self._anchors[photo.submap] @ photo.T_submap_camera)

    def _totals(self, encoder: Encoder, earlier: ObjectIndex | None) -> np.ndarray:
        """In float64, or rounding would depend on which are worked out together, and so on who asked when."""
        known = {} if earlier is None else dict(zip(map(id, earlier._all), earlier.totals, strict=True))
        totals = np.array([known.get(id(crop), np.nan) for crop in self._all])
        new = np.isnan(totals)
        totals[new] = noun_odds(self.embeddings[new].astype(float), encoder).astype(np.float32)
        return totals


_INDICES: WeakKeyDictionary[Objects, ObjectIndex] = WeakKeyDictionary()
