"""An SDF <material>: a colour, a PBR albedo map, or the name of a material in OGRE scripts."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from PIL import ImageColor

from mavscout.scenarios.formats.assets import Assets, read_text
from mavscout.scenarios.formats.pieces import Paint, painted
from mavscout.scenarios.formats.sdf.elements import numbers
from mavscout.scenarios.formats.xml_files import text_of

_GREY = (0.7, 0.7, 0.7)
_STOCK = {"Wood": "burlywood", "WoodFloor": "peru", "WoodPallet": "tan", "Bricks": "brown", "Grass": "olivedrab"}
"""Colours for the textures that come with Gazebo Classic. Its other materials are named after their colours."""
_NUMBER = r"[ \t]+(\d*\.?\d+)"


class Materials:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._scripted, self._painted = cache(self._from_scripts), cache(self._from_colour)

    def of(self, element: Element | None, file: Path) -> Paint | None:
        """None leaves a mesh its own materials."""
        if element is None:
            return None
        name, uris = text_of(element, "script/name"), tuple(text_of(uri, ".") for uri in element.iterfind("script/uri"))
        albedo = text_of(element, "pbr/*/albedo_map")
        if name and name != "__default__" and not albedo and (paint := self._scripted(name, uris, file.parent)):
            return paint
        tag = next((tag for tag in ("diffuse", "ambient") if text_of(element, tag)), None)
        if tag is None and not albedo:
            return None
        colour = numbers(element, tag, _GREY, file) if tag else np.array(_GREY)
        colour = colour / 255 if colour.max() > 2 else colour
        return self._painted(tuple(colour), albedo, file.parent)

    def _from_colour(self, colour: tuple[float, ...], albedo: str, folder: Path) -> Paint:
        return Paint(painted(colour, self._assets.texture(albedo, folder) if albedo else None))

    def _from_scripts(self, name: str, uris: tuple[str, ...], folder: Path) -> Paint | None:
        places = list(filter(None, (self._assets.find(uri, folder) for uri in uris)))
        scripts = [
            file for place in places for file in (sorted(place.glob("*.material")) if place.is_dir() else [place])
        ]
        for script in (script for script in scripts if script.is_file() and script.stat().st_size):
            text = re.sub(r"//.*", "", read_text(script))
            if found := re.search(
                rf'(?ms)^\s*material\s+"?{re.escape(name)}(?=["\s:{{])(.*?)(?=^\s*material\s|\Z)', text
            ):
                return self._from_script(found[1], [*places, script.parent])
        if name.startswith("Gazebo/"):
            stock = re.sub("Transparent|Glow|Flat|Bright", "", name.removeprefix("Gazebo/"))
            with suppress(ValueError):
                return Paint(painted([value / 255 for value in ImageColor.getrgb(_STOCK.get(stock, stock))]))
        self._assets.warn("plain colours stand in for missing materials", name)
        return None

    def _from_script(self, body: str, folders: list[Path]) -> Paint:
        colour = re.search(r"diffuse" + _NUMBER * 3, body) or re.search(r"ambient" + _NUMBER * 3, body)
        scale, texture = re.search(r"\bscale" + _NUMBER * 2, body), None
        if image := re.search(r"\btexture[ \t]+([^\s}]+)", body):
            folder = next((folder for folder in folders if (folder / image[1]).is_file()), folders[-1])
            texture = self._assets.texture(image[1], folder)
        repeats = [1 / max(float(value), 1e-6) for value in scale.groups()] if scale else (1, 1)
        return Paint(painted([float(value) for value in colour.groups()] if colour else _GREY, texture), repeats)
