"""`report.html`: one file that needs no network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.core.pose import Track, rows_of
from mavscout.query.finding import Finding
from mavscout.query.search import Search
from mavscout.report import figures
from mavscout.report.maps import Overlay, heat_colours, picture, storeys_of
from mavscout.report.templates import TEMPLATES, address, jpeg_address

if TYPE_CHECKING:
    from mavscout.evaluation.recorder import Outcome


def run_report(outcome: Outcome, result: dict[str, Any]) -> str:
    from mavscout.report.curves import curves_svg  # plots are slow to import, and most pages have none

    findings = [finding for finding, _ in outcome.findings]
    heats = [search.heat(outcome.mesh.vertices) for search in outcome.searches]
    return TEMPLATES.get_template("report/run.html").render(
        result=result,
        figures=figures,
        findings=_findings(findings, result["findings"]) if heats else None,
        sections=_storeys(outcome.mesh, findings, outcome.trajectory[:, 1:4], np.max(heats, 0) if heats else None),
        poses=_poses(outcome.estimate, outcome.truth, result),
        curves=address(curves_svg(outcome.curves, list(result["targets"])), "svg+xml"),
    )


def map_report(mesh: Mesh, given: Track, estimate: Track, result: dict[str, Any]) -> str:
    return TEMPLATES.get_template("report/plain.html").render(
        title=f"The map of {result['run']['sequence']}",
        lines=figures.recording_lines(result),
        findings=None,
        sections=_storeys(mesh, [], rows_of(estimate or given)[:, 1:4], None),
        poses=_poses(estimate, given, result),
    )


def error_report(result: dict[str, Any]) -> str:
    """In place of a report that could not be drawn."""
    lines = [*figures.error_lines(result), "The report could not be drawn. The result's other files are whole."]
    page = TEMPLATES.get_template("report/plain.html")
    return page.render(title="Interrupted", lines=lines, findings=None, sections=[])


def query_report(
    search: Search,
    findings: list[Finding],
    guesses: Sequence[Finding],
    mesh: Mesh,
    heat: np.ndarray,
    memories: dict[str, np.ndarray],
) -> str:
    guessed = dict(_findings(list(guesses), [guess.to_json() for guess in guesses]))
    remembered = {f"{name.capitalize()} memory": jpeg_address(image) for name, image in memories.items()}
    return TEMPLATES.get_template("report/plain.html").render(
        title=f"\u201c{search.text}\u201d",
        lines=[search.request.describe()],
        findings=_findings(findings, [finding.to_json() for finding in findings]),
        sections=[
            ("Best guesses, which are not findings", guessed),
            *_storeys(mesh, findings, None, heat),
            ("Memory", remembered),
        ],
    )


def _findings(findings: list[Finding], listed: list[dict[str, Any]]) -> list[tuple[str, str]]:
    pairs = zip(findings, listed, strict=True)
    named = len({finding.query for finding in findings}) > 1
    return [
        (f"{finding.query}: " * named + figures.finding_line(entry), jpeg_address(finding.picture))
        for finding, entry in pairs
    ]


class _MapPicture(NamedTuple):
    """The arguments of `picture` that differ between the pictures of one storey."""

    colours: Any
    overlay: Overlay
    oblique: bool


def _storeys(
    mesh: Mesh, findings: list[Finding], path: np.ndarray | None, heat: np.ndarray | None
) -> list[tuple[str, dict[str, str]]]:
    """For each storey: a heading, and pictures by their captions."""
    marks = Overlay(np.zeros((0, 3)), np.array([finding.position for finding in findings]).reshape(-1, 3))
    views: dict[str, _MapPicture] = {}
    if path is not None:
        with_path = marks._replace(path=path)
        views["From above, with the path from its start"] = _MapPicture(mesh.colours, with_path, oblique=False)
        views["In perspective"] = _MapPicture(mesh.colours, marks, oblique=True)
    if heat is not None:
        by_similarity = heat_colours(mesh, heat)
        views["Similarity to the query"] = _MapPicture(by_similarity, marks, oblique=False)
        views["Similarity, in perspective"] = _MapPicture(by_similarity, marks, oblique=True)
    storeys = storeys_of(mesh)
    sections = []
    for storey in storeys:
        images = {caption: picture(mesh, storey, *view) for caption, view in views.items()}
        heading = "Map" if len(storeys) == 1 else f"Map: the storey at {storey.floor:z.1f} m"
        sections.append(
            (heading, {caption: jpeg_address(image) for caption, image in images.items() if image is not None})
        )
    return sections


def _poses(estimate: Track, truth: Track, result: dict[str, Any]) -> str | None:
    if not estimate:
        return None
    from mavscout.report.trajectories import trajectories_svg

    summary = result.get("poses", {})
    return address(trajectories_svg(estimate, truth, summary.get("alignment"), summary.get("gaps", [])), "svg+xml")
