"""A glTF material's colour, and how its texture lies on a mesh."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np

from mavscout.scenarios.formats.gltf.document import Document, Json, embedded, extension
from mavscout.scenarios.scene import Material

_CLAMP_TO_EDGE, _MIRRORED_REPEAT = 33071, 33648
_STAND_IN = 0.5
"""The linear grey that stands in for a texture that cannot be had."""
_CLAMP_SLACK = 0.02
"""How far outside a clamped texture its coordinates may lie without a warning."""


class Appearance(NamedTuple):
    material: Material
    attribute: str
    """The texture coordinates that it uses, as in TEXCOORD_0."""
    transform: np.ndarray
    """(2, 3): from those to the texture's own."""
    clamped: np.ndarray
    """(2,) bool: whether the texture's edge runs on along u and along v, where it would else repeat."""


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.appearance = cache(self._appearance)
        self._image = cache(self._read_image)
        self._tile = cache(self._mirrored)

    def texture_coordinates(self, appearance: Appearance, given: np.ndarray) -> np.ndarray:
        """(n, 2), from the texture's bottom left. glTF's start at its top left."""
        uv = (given @ appearance.transform[:, :2].T + appearance.transform[:, 2]).astype(np.float32)
        if (np.abs(uv[:, appearance.clamped] - 0.5) > 0.5 + _CLAMP_SLACK).any():
            self._document.assets.warn("textures repeat where they should CLAMP_TO_EDGE in", self._document.path.name)
        uv[:, 1] = 1 - uv[:, 1]
        return uv.astype(float)

    def _appearance(self, index: int) -> Appearance:
        source = self._document.tree["materials"][index]
        factor, reference, gloss = _base_colour(source)
        transform = extension(reference, "KHR_texture_transform")
        texture = self._document.tree["textures"][reference["index"]] if reference else {}
        sampler = self._document.tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
        wraps = np.array([sampler.get("wrapS", 0), sampler.get("wrapT", 0)])
        mirrored = wraps == _MIRRORED_REPEAT
        texels = self._texels(texture, *mirrored) if reference else None
        shade = _STAND_IN if reference and texels is None else 1
        red, green, blue = shade * np.round(np.clip(factor[:3], 0, 1) * 255) / 255
        return Appearance(
            Material((red, green, blue), texels, gloss),
            f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}",
            _uv_matrix(transform) / (1 + mirrored[:, None]),
            wraps == _CLAMP_TO_EDGE,
        )

    def _texels(self, texture: Json, mirrored_u: bool, mirrored_v: bool) -> np.ndarray | None:
        for owner in texture, extension(texture, "EXT_texture_webp"), extension(texture, "EXT_texture_avif"):
            if "source" in owner:
                return self._tile(owner["source"], mirrored_u, mirrored_v)
        cause = "plain colours stand in for textures that cannot be read (as Basis and KTX2 cannot) in"
        self._document.assets.warn(cause, self._document.path.name)
        return None

    def _mirrored(self, index: int, along_u: bool, along_v: bool) -> np.ndarray | None:
        """An image with its mirror images beside and below it, which makes a tile that repeats plainly."""
        image = self._image(index)
        if image is None or not (along_u or along_v):
            return image
        height, width, _ = image.shape
        return np.pad(image, ((0, height * along_v), (0, width * along_u), (0, 0)), "symmetric")

    def _read_image(self, index: int) -> np.ndarray | None:
        document = self._document
        image = document.tree["images"][index]
        if "bufferView" not in image and not image["uri"].startswith("data:"):
            return document.assets.texture(image["uri"], document.path.parent)
        data = document.view(image["bufferView"]) if "bufferView" in image else embedded(image["uri"])
        return document.assets.decode(io.BytesIO(data), f"image {index} of {document.path.name}")


def _base_colour(material: Json) -> tuple[list[float], Json, float]:
    """Its linear factor, its reference to a texture, and its gloss. A black material shows what it emits."""
    if older := extension(material, "KHR_materials_pbrSpecularGlossiness"):
        factor, texture = older.get("diffuseFactor", [1, 1, 1]), older.get("diffuseTexture", {})
        gloss = older.get("glossinessFactor", 0)
    else:
        pbr = material.get("pbrMetallicRoughness", {})
        factor, texture = pbr.get("baseColorFactor", [1, 1, 1]), pbr.get("baseColorTexture", {})
        gloss = 1 - pbr.get("roughnessFactor", 1)
    if not any(factor[:3]) and any(material.get("emissiveFactor", ())):
        return material["emissiveFactor"], material.get("emissiveTexture", {}), gloss
    return factor, texture, gloss


def _uv_matrix(transform: Json) -> np.ndarray:
    """(2, 3): scale, then rotation (anticlockwise as the image is seen), then offset."""
    cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
    linear = np.array([[cos, sin], [-sin, cos]]) * transform.get("scale", (1, 1))
    return np.column_stack([linear, transform.get("offset", (0, 0))])
