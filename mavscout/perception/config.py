"""Perception's parameters, and the models that they name."""

from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, model_validator

from mavscout.core.config import Config
from mavscout.perception.encoder import Encoder
from mavscout.perception.keyframes import KeyframeConfig
from mavscout.perception.oracle import OracleEncoder, OracleSegmenter
from mavscout.perception.segmenter import GraphSegmenter, Segmenter, SegmenterConfig

SIGLIP = "hf-hub:timm/ViT-B-16-SigLIP"
SIGLIP2 = "hf-hub:timm/ViT-B-16-SigLIP2"
CLIP = "hf-hub:timm/vit_base_patch16_clip_224.openai"
_PAPER = {
    "model": CLIP,
    "proposals": "sam",
    "fusion": "pixels",
    "shell": 0.0,
    "similarity": "cosine",
    "threshold": 0.28,
    "second_look": False,
}
_PatchCount = Annotated[int, Field(ge=2, le=64)]


class ObjectsConfig(Config):
    enabled: bool = True
    """Whether the map keeps objects beside its segments. They need the model, and `second_look`."""
    sightings: int = Field(4, ge=1, le=100)
    """The model sees an object once it has been proposed this often, or twice and in every frame that showed it."""
    interval: float = Field(0.4, ge=0)
    """Objects are proposed this often (s), and in each keyframe. A small thing is seldom near in a keyframe."""
    scale: float = Field(0.5, ge=0.25, le=1)
    """Their crops are indexed at this share of the model's own size. A query looks at the likeliest at full size."""


class PerceptionConfig(Config):
    mode: Literal["model", "oracle", "none"] = "model"
    """`model` runs the vision-language model, `oracle` reads true labels, and `none` maps geometry alone."""
    preset: Literal["default", "paper"] = "default"
    """`paper` changes the defaults below to FindAnything's recipe: SAM proposals, MaskCLIP and the raw cosine."""
    model: str = SIGLIP2
    """An open_clip vision transformer: `hf-hub:ORG/REPO`, `local-dir:FOLDER` or `ARCHITECTURE/TAG`."""
    patches: tuple[_PatchCount, _PatchCount] = (14, 14)
    """The rows and columns of patches that the image is resized to; the other way round for an upright image."""
    precision: Literal["fast", "full"] = "fast"
    """`fast` uses 8-bit integers or half precision where the hardware is quick at them; `full` is float32."""
    proposals: Literal["graph", "sam"] = "graph"
    """`graph` cuts the image by colour and shape; `sam` runs SAM 2.1."""
    oversegment: bool = True
    """Whether segments are tracked as finely as possible, or are never split."""
    fusion: Literal["confidence", "pixels", "first"] = "confidence"
    """How a segment's views are weighted: by range, size and agreement; by pixels alone; or all on the first."""
    shell: float = Field(0.3, ge=0, le=2)
    """How far large planes are nudged toward "wall", "floor" and "ceiling". It takes Z to be up."""
    similarity: Literal["probability", "cosine"] = "probability"
    """The query's probability against common nouns, or the raw cosine."""
    threshold: float = Field(0.4, gt=0, le=1)
    """The least score of a finding."""
    second_look: bool = True
    """Whether the model checks a likely object in crops of the keyframes that show it best."""
    latency: float = Field(2.0, ge=0, le=60)
    """A keyframe's embeddings join the map this long after it (simulated s); meanwhile the model runs in a thread."""
    keyframes: KeyframeConfig = KeyframeConfig()
    segmenter: SegmenterConfig = SegmenterConfig()
    objects: ObjectsConfig = ObjectsConfig()

    @property
    def has_objects(self) -> bool:
        return self.mode == "model" and self.second_look and self.objects.enabled

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "preset" not in data:
            return data
        own, other = _PAPER, {key: cls.model_fields[key].default for key in _PAPER}
        if data["preset"] != "paper":
            own, other = other, own
        # A saved config spells out every key. If they are all the other preset's, the preset has just been changed.
        return data | own if all(data.get(key) == value for key, value in other.items()) else own | data


class Models(NamedTuple):
    encoder: Encoder
    segmenter: Segmenter


def load_models(config: PerceptionConfig) -> Models | None:
    """Networks are loaded once a process."""
    if config.mode == "none":
        return None
    if config.mode == "oracle":
        return Models(load_encoder(config), OracleSegmenter())
    segmenter = _sam(config.segmenter) if config.proposals == "sam" else GraphSegmenter(config.segmenter)
    return Models(load_encoder(config), segmenter)


def load_encoder(config: PerceptionConfig) -> Encoder:
    return (
        OracleEncoder() if config.mode == "oracle" else _clip(config.model, config.patches, config.precision == "fast")
    )


@lru_cache(maxsize=1)
def _clip(name: str, patches: tuple[int, int], fast: bool) -> Encoder:
    from mavscout.perception.clip import ClipEncoder  # importing torch takes seconds

    return ClipEncoder(name, patches, fast)


@lru_cache(maxsize=1)
def _sam(config: SegmenterConfig) -> Segmenter:
    from mavscout.perception.sam import SamSegmenter

    return SamSegmenter(config.sam_model, config.sam_prompts)
