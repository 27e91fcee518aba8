"""The tree of a world's models, with its includes expanded, and the frames that poses refer to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, TooLargeError
from mavscout.scenarios.formats.fuel import versioned
from mavscout.scenarios.formats.sdf.elements import is_true, pose_matrix, read_description, read_xml
from mavscout.scenarios.formats.sdf.state import State
from mavscout.scenarios.formats.xml_files import text_of

MAX_MODELS = 20_000
MAX_DEPTH = 50
"""Of models within models, and of frames relative to frames."""
_NOT_SUPPORTED = ("actor", "population", "road")


@dataclass(eq=False)
class Model:
    """A model, or the world. Its methods give 4 x 4 matrices into its own frame."""

    name: str
    path: str
    """The names from the world's down, as in `kitchen::table`."""
    element: Element
    file: Path
    pose: Element | None = None
    placement_frame: str = ""
    merged: bool = False
    state: State = field(default_factory=State)
    children: list[Model] = field(default_factory=list)
    _depth: int = 0

    def walk(self, T_world_model: np.ndarray) -> Iterator[tuple[Model, np.ndarray]]:
        yield self, T_world_model
        deleted = self.state.deletions
        for child in self.children:
            if child.name not in deleted:
                saved = self._saved(child.state, T_world_model)
                yield from child.walk(T_world_model @ self._place(child) if saved is None else saved)

    def links(self, T_world_model: np.ndarray) -> Iterator[tuple[Element, np.ndarray]]:
        """Each with its matrix into the world frame."""
        states = self.state.by_name("link")
        for link in self.element.iterfind("link"):
            saved = self._saved(states.get(link.get("name", ""), State()), T_world_model)
            yield link, T_world_model @ self.frame_of(link) if saved is None else saved

    def pose_of(self, pose: Element | None, default: np.ndarray) -> np.ndarray:
        """`default` is the frame that it is relative to, unless it names one."""
        if pose is None:
            return default
        base = default
        if name := pose.get("relative_to"):
            base = self.frame(name)
        elif name := pose.get("frame"):  # its name up to SDF 1.6, when Gazebo let it name anything
            with suppress(InputError):
                base = self.frame(name)
        return base @ pose_matrix(pose, self.file)

    def frame_of(self, element: Element) -> np.ndarray:
        """Of a link, a joint or an explicit frame."""
        pose = element.find("pose")
        attached = text_of(element, "child") if element.tag == "joint" else element.get("attached_to", "")
        return self.pose_of(pose, self.frame("" if pose is not None and pose.get("relative_to") else attached))

    def frame(self, name: str) -> np.ndarray:
        if name in ("", "__model__", "world"):
            return np.eye(4)
        if self._depth > MAX_DEPTH:
            raise InputError(f"{self.file}: the frame {name!r} is relative to itself, or to over {MAX_DEPTH} others")
        self._depth += 1
        try:
            if name in self._frames:
                return self.frame_of(self._frames[name])
            first, _, rest = name.partition("::")
            for child in self.children:
                if child.name == first or (child.merged and child._has(first)):
                    return self._place(child) @ child.frame(rest if child.name == first else name)
            raise InputError(f"{self.file}: a pose is relative to {name!r}, which {self.name!r} does not have")
        finally:
            self._depth -= 1

    @cached_property
    def _frames(self) -> dict[str, Element]:
        return {
            element.get("name", ""): element for element in self.element if element.tag in ("link", "joint", "frame")
        }

    def _has(self, name: str) -> bool:
        nested = (each.name == name or (each.merged and each._has(name)) for each in self.children)
        return name in self._frames or any(nested)

    def _saved(self, state: State, T_world_model: np.ndarray) -> np.ndarray | None:
        """Where in the world a state puts one of its links or models."""
        if state.pose is None:
            return None
        if (state.pose.get("relative_to") or "world") == "world":
            return pose_matrix(state.pose, self.file)
        return T_world_model @ self.pose_of(state.pose, np.eye(4))

    def _place(self, child: Model) -> np.ndarray:
        return self.pose_of(child.pose, np.eye(4)) @ np.linalg.inv(child.frame(child.placement_frame))


def read_world(path: Path, assets: Assets) -> Model:
    root = read_description(path)
    element, *others = root.findall("world") or [root]
    for other in others:
        assets.warn("only a file's first world is read, which leaves out", other.get("name", "?"))
    state = State(next(element.iterfind("state"), Element("state")))
    present = {model.get("name") for model in element.iterfind("model")}
    element.extend([model for model in state.insertions if model.get("name") not in present])
    world = Model(element.get("name", ""), "", element, path.resolve(), state=state)
    _Expander(assets).expand(world, (world.file,))
    return world


class _Expander:
    def __init__(self, assets: Assets) -> None:
        self._assets, self._counter = assets, count(1)
        self._read = cache(read_description)
        self._locate = cache(self._model_file)

    def expand(self, parent: Model, files: tuple[Path, ...]) -> None:
        """`files` has the file of each model from the world down to `parent`."""
        states = parent.state.by_name("model")
        for element in parent.element:
            if element.tag in _NOT_SUPPORTED:
                self._assets.warn(f"<{element.tag}> is not supported, which leaves out", element.get("name", "?"))
            if element.tag not in ("model", "include"):
                continue
            if next(self._counter) > MAX_MODELS or len(files) > MAX_DEPTH:
                raise TooLargeError(f"{files[0]} is past the limit of {MAX_MODELS:,} models, {MAX_DEPTH} deep")
            child = self._include(element, parent, files) if element.tag == "include" else _model(element, parent.file)
            if child:
                child.path = f"{parent.path}::{child.name}" if parent.path else child.name
                child.state = states.get(child.name) or State(next(element.iterfind("model_state"), Element("state")))
                if child.state.moves_joints_only:
                    self._assets.warn("joints stay at zero, whatever their saved state, in", child.path)
                parent.children.append(child)
                self.expand(child, (*files, child.file))

    def _include(self, include: Element, parent: Model, files: tuple[Path, ...]) -> Model | None:
        uri, name = text_of(include, "uri"), text_of(include, "name")
        try:
            file = self._locate(uri, parent.file.parent)
            root = self._read(file)
        except TooLargeError:
            raise
        except InputError as error:
            if uri.rstrip("/").rpartition("/")[2].lower() != "sun":  # Gazebo's stock light
                self._assets.warn(f"{error}, which leaves out", name or parent.path or uri)
            return None
        if file in files:
            chain = " -> ".join(each.name for each in (*dict.fromkeys(files[files.index(file) :]), file))
            raise InputError(f"{file} includes itself: {chain}")
        element = next((each for each in root if each.tag in ("model", "world")), None)
        if element is None:
            if root.find("actor") is not None:
                self._assets.warn("<actor> is not supported, which leaves out", name or uri)
            elif root.find("light") is None:
                self._assets.warn(f"{uri} holds no model, which leaves out", name or uri)
            return None
        if any(each.tag.endswith(":params") for each in include):
            self._assets.warn("<experimental:params> is not supported, and changes nothing in", name or uri)
        model = _model(element, file)
        model.name, model.pose = name or model.name, next(include.iterfind("pose"), model.pose)
        model.placement_frame = text_of(include, "placement_frame") or model.placement_frame
        model.merged = is_true(include.get("merge"))
        return model

    def _model_file(self, uri: str, folder: Path) -> Path:
        """A model's folder names its file in model.config, one for each version of SDF."""
        found = self._assets.find(uri, folder)
        if found is None and uri.lower().replace("%20", "_").replace(" ", "_").rstrip("/").endswith("/ground_plane"):
            return Path(__file__).with_name("ground_plane.sdf")
        if found is None:
            raise InputError(f"{uri} is not beside the world, in ../models, on GZ_SIM_RESOURCE_PATH or in Fuel's cache")
        if not found.is_dir():
            return found
        found = versioned(found)
        listed = read_xml(found / "model.config").findall("sdf") if (found / "model.config").is_file() else []
        newest = max(
            listed, key=lambda entry: [part.zfill(3) for part in entry.get("version", "").split(".")], default=None
        )
        return (found / ("model.sdf" if newest is None else text_of(newest, "."))).resolve()


def _model(element: Element, file: Path) -> Model:
    return Model(element.get("name", ""), "", element, file, element.find("pose"), element.get("placement_frame", ""))
