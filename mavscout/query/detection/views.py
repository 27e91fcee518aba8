"""The views in which a candidate can be shown to the model, and what it makes of them.

A patch's embedding is coloured by the rest of its frame. A crop has little else in it, and is what the model was
trained on, so it tells a toilet from the basin beside it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np

from mavscout.core.cores import usable_cores
from mavscout.core.photo import crop, from_jpeg
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import Encoder
from mavscout.query.detection.votes import Blob
from mavscout.query.finding import CropView

_ZOOM_STEP = 2 ** (1 / 3)
_LEAST_SIDE = 0.06
_FULL_SIZE = 0.35
"""A view in which the blob spans this share of the image is as good as a closer one."""
_CUT = 0.7
"""What each side that the image cuts off leaves of a view's quality."""
_MOST_KEYFRAMES = 24
"""Of those that show a blob, only the ones that its segments fill most are tried."""


def best_view(index: KeyframeIndex, blob: Blob) -> CropView | None:
    """It shows most of the blob, large, and whole. There is none if no keyframe shows the blob."""
    speaks = np.zeros(index.views.shape[0], bool)
    speaks[blob.ids] = True
    points = blob.points[:: len(blob.points) // 100 + 1]
    filled = index.views[blob.ids].sum(0)
    best, highest = None, 0.0
    for number in np.argsort(-filled, kind="stable")[: min(np.count_nonzero(filled), _MOST_KEYFRAMES)].tolist():
        keyframe = index.keyframes[number]
        camera = keyframe.camera
        T_world_camera = index.T_world_camera(keyframe)
        boxes = keyframe.boxes[speaks[keyframe.ids]]
        seen = T_world_camera.inverse().apply(points)
        seen = seen[camera.sees(seen)]
        pixels = camera.project(seen) / (camera.width, camera.height)
        pixels = pixels[((pixels[:, None] >= boxes[:, :2]) & (pixels[:, None] <= boxes[:, 2:])).all(2).any(1)]
        if len(pixels) >= 2:
            pad = index.voxel * np.array([camera.fx / camera.width, camera.fy / camera.height]) / seen[:, 2].mean()
            window = np.clip(np.r_[pixels.min(0) - pad, pixels.max(0) + pad], 0, 1)
            size = np.sqrt(np.prod(window[2:] - window[:2]))
            cuts = int((window[:2] < 0.01).sum() + (window[2:] > 0.99).sum())
            quality = len(pixels) / len(points) * _CUT**cuts * min(size / _FULL_SIZE, 1)
            if quality > highest:
                best, highest = CropView(keyframe.picture, window, T_world_camera), quality
    return best and best._replace(window=_snapped(best.window))


def embed_views(views: Sequence[CropView], encoder: Encoder) -> np.ndarray:
    """At the model's full size. Each is embedded by itself, so that its embedding does not depend on the others."""
    with ThreadPoolExecutor(min(usable_cores(), 4)) as threads:
        embeddings = list(threads.map(lambda view: _embed(view.jpeg, tuple(view.window), encoder), views))
    return np.array(embeddings, np.float32).reshape(-1, encoder.dimensions)


@lru_cache(maxsize=4096)
def _embed(jpeg: bytes, window: tuple[float, ...], encoder: Encoder) -> np.ndarray:
    return np.asarray(encoder.encode_pictures([crop(from_jpeg(jpeg), np.array(window))])[0])


def _snapped(window: np.ndarray) -> np.ndarray:
    """To a coarse set of sizes and places, so that a blob that grows seldom needs the model again."""
    sides = np.maximum(window[2:] - window[:2], _LEAST_SIDE)
    sides = np.minimum(_ZOOM_STEP ** np.round(np.log(sides) / np.log(_ZOOM_STEP)), 1)
    corner = np.clip(np.round((window[:2] + window[2:] - sides) / 2 / (sides / 8)) * sides / 8, 0, 1 - sides)
    return np.r_[corner, corner + sides]
