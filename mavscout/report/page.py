"""`report.html`: one file that needs no network."""

import base64
from dataclasses import replace
from typing import Any

import cv2
import jinja2
import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.evaluation.recorder import Outcome
from mavscout.mapping.finding import Finding
from mavscout.mapping.map import Map
from mavscout.report import figures
from mavscout.report.curves import curves_svg
from mavscout.report.maps import Overlay, heat_colours, picture, storeys_of

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("mavscout.report", "."), autoescape=True)


def run_report(outcome: Outcome, result: dict[str, Any]) -> str:
    findings = [finding for finding, _ in outcome.findings]
    overlay = Overlay(outcome.trajectory[:, 1:4], np.array([finding.position for finding in findings]).reshape(-1, 3))
    heat = None if outcome.search is None else outcome.search.heat(outcome.mesh.vertices)
    return _TEMPLATES.get_template("run.html").render(
        result=result,
        figures=figures,
        storeys=_storey_pictures(outcome.mesh, heat, overlay),
        pictures=[_jpeg(finding_picture(outcome.map, finding)) for finding in findings],
        curves=_inline(curves_svg(outcome.curves, list(result["targets"])), "svg+xml"),
    )


def finding_picture(map: Map, finding: Finding) -> np.ndarray:
    """The keyframe that shows a finding best, with a frame around it."""
    image = map.keyframes[finding.keyframe].image
    left, top, right, bottom = (finding.window * np.tile(image.shape[1::-1], 2)).round().astype(int).tolist()
    return cv2.rectangle(image, (left, top), (right - 1, bottom - 1), (225, 40, 70), 2)


def _storey_pictures(mesh: Mesh, heat: np.ndarray | None, overlay: Overlay) -> list[tuple[float, dict[str, str]]]:
    """For each storey: its floor's height, and pictures by their captions."""
    bare = overlay._replace(path=overlay.path[:0])
    views = {"From above, with the path from its start": (mesh, overlay, False), "In perspective": (mesh, bare, True)}
    if heat is not None:
        hot = replace(mesh, colours=heat_colours(mesh, heat))
        views |= {"Similarity to the query": (hot, bare, False), "Similarity, in perspective": (hot, bare, True)}
    storeys = []
    for storey in storeys_of(mesh):
        images = {caption: picture(shown, storey, drawn, oblique) for caption, (shown, drawn, oblique) in views.items()}
        storeys.append(
            (storey.floor, {caption: _jpeg(image) for caption, image in images.items() if image is not None})
        )
    return storeys


def _jpeg(image: np.ndarray) -> str:
    return _inline(cv2.imencode(".jpg", image[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes(), "jpeg")


def _inline(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
