"""The colour or texture that an instance of a COLLADA geometry binds to each of its primitives."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.scenarios.formats.dae.document import Document, numbers_in
from mavscout.scenarios.formats.dae.geometry import Primitive
from mavscout.scenarios.formats.pieces import Paint, painted
from mavscout.scenarios.formats.xml_files import text_of
from mavscout.scenarios.scene import Material, Part


class _Effect(NamedTuple):
    paint: Paint
    channel: str | None = None
    """Its own name for the texture coordinates that it uses."""


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._effect = cache(self._read_effect)

    def bind(self, primitive: Primitive, instance: Element) -> Part:
        bindings = (each for each in instance.iter("instance_material") if each.get("symbol") == primitive.symbol)
        binding = next(bindings, Element("instance_material", target=primitive.symbol))
        paint, channel = self._effect(binding.get("target", ""))
        sets = {each.get("semantic"): each.get("input_set") for each in binding.iterfind("bind_vertex_input")}
        first = next(iter(primitive.uv_sets.values()), None)
        return paint.on(replace(primitive.part, uv=primitive.uv_sets.get(sets.get(channel), first)))

    def _read_effect(self, url: str) -> _Effect:
        """The diffuse colour. Where that is black or absent, as in a <constant> shader, what it emits."""
        material = self._document.find("material", url)
        instance = None if material is None else material.find("instance_effect")
        if instance is None or (effect := self._document.find("effect", instance.get("url"))) is None:
            return _Effect(Paint(Material()))
        parameters = {each.get("sid"): each for each in effect.iter("newparam")}
        parameters |= {each.get("ref"): each for each in instance.iter("setparam")}
        plain = Material()
        for tag in "diffuse", "emission":
            for shading in effect.iterfind(f"profile_COMMON/technique/*/{tag}"):
                if (texture := shading.find("texture")) is not None:
                    return _Effect(self._textured(texture, parameters), texture.get("texcoord"))
                colour = _colour(shading, parameters)
                if colour.any():
                    return _Effect(Paint(painted(colour.tolist())))
                if len(colour) and tag == "diffuse":
                    plain = painted((0, 0, 0))
        return _Effect(Paint(plain))

    def _textured(self, texture: Element, parameters: dict[str | None, Element]) -> Paint:
        """A texture names a sampler, that a surface, and that an image. Exporters skip any of these steps."""
        name = texture.get("texture", "")
        if (sampler := parameters.get(name)) is not None:
            direct = sampler.find("sampler2D/instance_image")
            name = direct.get("url", "") if direct is not None else text_of(sampler, "sampler2D/source") or name
        if (surface := parameters.get(name)) is not None:
            name = text_of(surface, "surface/init_from") or name
        if (image := self._document.find("image", name)) is not None:
            name = text_of(image, "init_from/ref") or text_of(image, "init_from") or name
        texels = self._document.assets.texture(name, self._document.path.parent)
        repeats = [float(text_of(texture, f"extra/technique/repeat{axis}") or 1) for axis in "UV"]
        offset = [float(text_of(texture, f"extra/technique/offset{axis}") or 0) for axis in "UV"]
        return Paint(painted((0.7, 0.7, 0.7), texels), repeats, offset)


def _colour(shading: Element, parameters: dict[str | None, Element]) -> np.ndarray:
    """(3,) sRGB, given in place or as a parameter; else empty."""
    if (reference := shading.find("param")) is not None:
        shading = parameters.get(reference.get("ref"), shading)
    return numbers_in(next((each for each in shading if each.tag in ("color", "float3", "float4")), None))[:3]
