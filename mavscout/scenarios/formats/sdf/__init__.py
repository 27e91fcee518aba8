"""Gazebo's SDF worlds and models, as they look. Each model that has links is one object."""

import os
import re
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.words import label_of
from mavscout.scenarios.formats.assets import Assets, check_triangles
from mavscout.scenarios.formats.sdf.elements import numbers
from mavscout.scenarios.formats.sdf.models import Model, read_world
from mavscout.scenarios.formats.sdf.shapes import Shapes, UnusableShapeError
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Instance, Part, Scene

SUFFIXES = (".world", ".sdf")
_PATH_VARIABLES = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
)
Placed = list[tuple[Part, np.ndarray]]


def read_sdf(path: Path, placement: Placement) -> Scene:
    folder = path.resolve().parent
    listed = [entry for name in _PATH_VARIABLES for entry in os.environ.get(name, "").split(os.pathsep) if entry]
    roots = [folder, folder / "models", folder.parent / "models", *(Path(entry).expanduser() for entry in listed)]
    assets = Assets([*roots, folder.parent, Path("~/.gazebo/models").expanduser()])
    shapes, matrix = Shapes(assets), placement.matrix("z")
    objects: list[tuple[str, Placed]] = []
    total = 0
    for model, T_world_model in read_world(path, assets).walk(np.eye(4)):
        placed = [
            (part, matrix @ T_world_link @ T_link_part)
            for link, T_world_link in model.links(T_world_model)
            for part, T_link_part in _link(link, model, shapes, assets)
        ]
        if model.element.find("link/collision") is not None and model.element.find("link/visual") is None:
            assets.warn("models with a collision shape but no visual are left out", model.path)
        check_triangles(total := total + sum(len(part.faces) for part, _ in placed), path)
        objects += [(_label(model.name), placed)] if placed else []
    if not objects:
        raise InputError(f"{path} has nothing to see" + "".join(f"; {warning}" for warning in assets.warnings[:2]))
    instances = (Instance(label, tuple(part.transformed(at) for part, at in placed)) for label, placed in objects)
    return Scene(path.name, tuple(instances), warnings=assets.warnings)


def _label(name: str) -> str:
    """A last capital numbers a variant, as in ChairA_01, and Gazebo names a copy of `chair` `chair_clone`."""
    return re.sub(r"(_clone)+$", "", label_of(re.sub(r"(?<=[a-z])[A-Z](?![A-Za-z])", "", name)))


def _link(link: Element, model: Model, shapes: Shapes, assets: Assets) -> Placed:
    """Its visuals, in its own frame. Its collision shapes stand in if one of them cannot be had."""
    T_model_link = model.frame_of(link)
    T_link_model = np.linalg.inv(T_model_link)
    scale = model.state.scale(model.file)

    def gather(elements: list[Element]) -> tuple[Placed, str]:
        placed, fault = [], ""
        for element in elements:
            T_link_element = T_link_model @ model.pose_of(element.find("pose"), T_model_link)
            try:
                placed += [(part, T_link_element @ scale @ at) for part, at in shapes.of(element, model.file)]
            except UnusableShapeError as error:
                fault = str(error)
        return placed, fault

    visuals = link.findall("visual")
    placed, fault = gather([visual for visual in visuals if numbers(visual, "transparency", [0], model.file)[0] < 1])
    if fault:
        stand_ins, _ = gather(link.findall("collision"))
        assets.warn(
            f"{fault}, so {'collision shapes stand in for' if stand_ins else 'this is left out of'}", model.path
        )
        placed += stand_ins
    return placed
