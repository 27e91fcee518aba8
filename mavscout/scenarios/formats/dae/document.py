"""A COLLADA file's elements, which refer to each other by id, and the arrays in its sources."""

from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, parse_numbers, read_text, with_decimal_points
from mavscout.scenarios.formats.xml_files import parse_xml


class Document:
    def __init__(self, path: Path, assets: Assets) -> None:
        self.path, self.assets = path, assets
        self.root = parse_xml(with_decimal_points(read_text(path), r"<float_array[^>]*>\s*[-\d\s]*\d,\d+\s"), path)
        self._by_id: dict[tuple[str, str], Element] = {}
        for element in self.root.iter():
            element.tag = element.tag.rpartition(":")[2]
            if "id" in element.attrib:
                self._by_id.setdefault((element.tag, element.attrib["id"]), element)
        if self.root.tag != "COLLADA":
            raise InputError(f"{path} is not COLLADA: it begins with <{self.root.tag}>")
        self.table = cache(_table)

    def find(self, tag: str, url: str | None) -> Element | None:
        """The element that `#id`, or a bare id, means."""
        return self._by_id.get((tag, (url or "").strip().removeprefix("#")))

    def source(self, given: Element, owner: Element, tag: str = "source") -> Element:
        """What an <input> refers to. Its owner's own sources come first, since some exporters repeat ids."""
        url = given.get("source", "")
        own = (each for each in owner.iterfind(tag) if each.get("id") == url.removeprefix("#"))
        if (found := next(own, self.find(tag, url))) is None:
            raise InputError(f"{self.path} is damaged: it has no <{tag}> {url}")
        return found

    def input(self, owner: Element, group: str, semantic: str) -> Element:
        """The source of the input with this semantic in a group, such as <joints>."""
        if (given := owner.find(f"{group}/input[@semantic='{semantic}']")) is None:
            raise InputError(f"{self.path} is damaged: its <{group}> has no {semantic}")
        return self.source(given, owner)


def numbers_in(element: Element | None, dtype: type = float) -> np.ndarray:
    return parse_numbers("" if element is None else element.text or "", dtype)


def names_in(source: Element) -> list[str]:
    return (source.findtext("Name_array") or source.findtext("IDREF_array") or "").split()


def _table(source: Element) -> np.ndarray:
    """(rows, columns), as its accessor lays them out. Among named parameters, one without a name is skipped."""
    values = numbers_in(next((each for each in source if each.tag in ("float_array", "int_array")), None))
    accessor = next(source.iter("accessor"), Element("accessor", stride="3"))
    stride = int(accessor.get("stride", 1))
    values = values[int(accessor.get("offset", 0)) :]
    rows = np.pad(values, (0, -len(values) % stride)).reshape(-1, stride)
    named = [bool(parameter.get("name")) for parameter in accessor.iterfind("param")]
    return rows[:, named] if len(named) == stride and any(named) else rows
