"""A report's pictures of the map, storey by storey."""

from typing import Any, NamedTuple

import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.mapping.volumes.storeys import floor_heights
from mavscout.query.finding import Finding
from mavscout.report.maps import MapPicture, Overlay, heat_colours, heat_gradient, picture
from mavscout.report.outline import box_of
from mavscout.report.storeys import Storey, storey_name, storeys_over
from mavscout.report.templates import jpeg_address

_PLAN = "From above, with the path from its start"


class Section(NamedTuple):
    heading: str
    pictures: dict[str, str]
    """Their addresses, by their captions."""
    heat_key: str = ""
    """A CSS gradient, if some are coloured by similarity."""
    plan: MapPicture | None = None
    """The first of them, if that is from above."""

    def spot(self, node: dict[str, Any]) -> str:
        """The CSS that lays an element over a room or an object of the scene graph, in the plan."""
        assert self.plan is not None
        corners = self.plan.pixels(np.array(box_of(node))) / self.plan.image.shape[1::-1]
        left, top = corners.min(0).clip(0, 1)
        right, bottom = 1 - corners.max(0).clip(0, 1)
        return f"inset: {top:.1%} {right:.1%} {bottom:.1%} {left:.1%}"


class _Style(NamedTuple):
    """The arguments of `picture` that differ between the pictures of one storey."""

    colours: Any
    overlay: Overlay
    oblique: bool


def storey_sections(
    mesh: Mesh, storeys: list[Storey], findings: list[Finding], path: np.ndarray | None, heat: np.ndarray | None
) -> list[Section]:
    """One for each storey. A map without any, as of a desk, is cut open above its lowest level surface."""
    marks = Overlay(np.zeros((0, 3)), np.array([finding.position for finding in findings]).reshape(-1, 3))
    styles: dict[str, _Style] = {}
    if path is not None:
        styles[_PLAN] = _Style(mesh.colours, marks._replace(path=path), oblique=False)
        styles["In perspective"] = _Style(mesh.colours, marks, oblique=True)
    if heat is not None:
        by_similarity = heat_colours(mesh, heat)
        styles["Similarity to the query"] = _Style(by_similarity, marks, oblique=False)
        styles["Similarity, in perspective"] = _Style(by_similarity, marks, oblique=True)
    sections = []
    for index, storey in enumerate(storeys or storeys_over(floor_heights(mesh)[:1])):
        drawn = {caption: each for caption, style in styles.items() if (each := picture(mesh, storey, *style))}
        sections.append(
            Section(
                heading=storey_name(index, storey.floor) if len(storeys) > 1 else "Map",
                pictures={caption: jpeg_address(each.image) for caption, each in drawn.items()},
                heat_key="" if heat is None else heat_gradient(),
                plan=drawn.get(_PLAN),
            )
        )
    return sections
