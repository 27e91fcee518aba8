"""What the estimator needs of its networks."""

from typing import NamedTuple, Protocol

import numpy as np

from mavscout.perception.config import PerceptionConfig, load_encoder
from mavscout.perception.movable import NamedMovers
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import DisFlow, Flow


class DepthModel(Protocol):
    """A network for metric depth from one image."""

    def depth(self, colour: np.ndarray) -> np.ndarray:
        """(height, width) float32 planar z (m), from one RGB image."""


class Embedder(Protocol):
    """A network for dense visual features."""

    def embed(self, colour: np.ndarray) -> np.ndarray:
        """(rows, columns, dimensions): an embedding for each patch of a grid over one RGB image."""


class MoverModel(Protocol):
    """A classifier of things that may move, such as people."""

    def movable(self, colour: np.ndarray) -> np.ndarray:
        """(rows, columns): for each tile of a grid over one RGB image, how likely it shows something that may move."""


class Networks(NamedTuple):
    """The models that `MonoEstimator` runs. Each may be replaced by anything with the same method."""

    depth: DepthModel | None
    """None if depth is measured."""
    embedder: Embedder
    flow: Flow
    movers: MoverModel | None = None


def load_networks(config: MonoConfig, perception: PerceptionConfig, depth: bool = True) -> Networks:
    from mavscout.perception.monocular import MetricDepth, PatchEmbeddings  # importing torch takes seconds

    model = MetricDepth(config.depth_model, config.depth_pixels) if depth else None
    movers = NamedMovers(config.movable, load_encoder(perception)) if config.movable else None
    return Networks(model, PatchEmbeddings(config.embedding_model, config.embedding_pixels), DisFlow(), movers)
