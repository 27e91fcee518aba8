"""Perception's parameters, and the models that they name."""

from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from mavscout.core.config import Config
from mavscout.perception.encoder import Encoder
from mavscout.perception.keyframes import KeyframeConfig
from mavscout.perception.oracle import OracleEncoder, OracleSegmenter
from mavscout.perception.segmenter import GraphSegmenter, Segmenter, SegmenterConfig

SIGLIP = "hf-hub:timm/ViT-B-16-SigLIP"
CLIP = "hf-hub:timm/vit_base_patch16_clip_224.openai"
_PatchCount = Annotated[int, Field(ge=2, le=64)]


class PerceptionConfig(Config):
    mode: Literal["model", "oracle", "none"] = "model"
    """`model` runs the vision-language model, `oracle` reads true labels, and `none` maps geometry alone."""
    model: str = SIGLIP
    """An open_clip vision transformer: `hf-hub:ORG/REPO`, `local-dir:FOLDER` or `ARCHITECTURE/TAG`."""
    patches: tuple[_PatchCount, _PatchCount] = (15, 20)
    """The rows and columns of patches that the image is resized to."""
    latency: float = Field(2.0, ge=0, le=60)
    """A keyframe's embeddings join the map this long after it (simulated s); meanwhile the model runs in a thread."""
    keyframes: KeyframeConfig = KeyframeConfig()
    segmenter: SegmenterConfig = SegmenterConfig()


class Models(NamedTuple):
    encoder: Encoder
    segmenter: Segmenter


def load_models(config: PerceptionConfig) -> Models | None:
    if config.mode == "none":
        return None
    if config.mode == "oracle":
        return Models(OracleEncoder(), OracleSegmenter())
    return Models(_clip_encoder(config.model, config.patches), GraphSegmenter(config.segmenter))


@lru_cache(maxsize=1)
def _clip_encoder(name: str, patches: tuple[int, int]) -> Encoder:
    from mavscout.perception.clip import ClipEncoder  # importing torch takes seconds

    return ClipEncoder(name, patches)
