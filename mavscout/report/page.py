"""`report.html`: one file that needs no network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.core.pose import Track, rows_of
from mavscout.evaluation.truth import FINDING_REACH
from mavscout.query.finding import Finding
from mavscout.query.search import Search
from mavscout.report import figures
from mavscout.report.outline import outline_of
from mavscout.report.sections import Section, storey_sections
from mavscout.report.storeys import Storey, storey_of, storeys_of
from mavscout.report.templates import TEMPLATES, address, jpeg_address

if TYPE_CHECKING:
    from mavscout.evaluation.recorder import Outcome
    from mavscout.mapping.map import Map


class _Card(NamedTuple):
    caption: str
    picture: str


def run_report(outcome: Outcome, result: dict[str, Any]) -> str:
    """That of an interrupted flight has no guesses and no scene graph, which need the model."""
    from mavscout.report.curves import curves_svg  # plots are slow to import, and most pages have none

    storeys = storeys_of(outcome.map.volume)
    findings = [finding for finding, _ in outcome.findings]
    heats = [search.heat(outcome.mesh.vertices) for search in outcome.searches]
    heat = np.max(heats, 0) if heats else None
    guesses = []
    graph = None
    if result["status"] != "interrupted" and outcome.map.encoder is not None:
        answered = {finding.query for finding in findings}
        guesses = [guess for search in outcome.searches if search.text not in answered for guess in search.guesses()]
        graph = outline_of(outcome.map)
    is_named = len(outcome.searches) > 1
    return TEMPLATES.get_template("report/run.html").render(
        result=result,
        figures=figures,
        reach=FINDING_REACH,
        searches=outcome.searches,
        findings=_cards(findings, storeys, is_named, result["findings"]) if heats else None,
        guesses=_cards(guesses, storeys, is_named),
        sections=storey_sections(outcome.mesh, storeys, findings, outcome.trajectory[:, 1:4], heat),
        graph=graph,
        poses=_poses(outcome.estimate, outcome.truth, result),
        curves=address(curves_svg(outcome.curves, list(result["targets"])), "svg+xml"),
    )


def map_report(map: Map, mesh: Mesh, given: Track, estimate: Track, result: dict[str, Any]) -> str:
    return TEMPLATES.get_template("report/plain.html").render(
        title=f"The map of {result['run']['sequence']}",
        lines=figures.recording_lines(result),
        findings=None,
        sections=storey_sections(mesh, storeys_of(map.volume), [], rows_of(estimate or given)[:, 1:4], None),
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
    storeys = storeys_of(search.map.volume)
    remembered = {f"{name.capitalize()} memory": jpeg_address(image) for name, image in memories.items()}
    return TEMPLATES.get_template("report/plain.html").render(
        title=f"\u201c{search.text}\u201d",
        lines=[search.request.describe()],
        findings=_cards(findings, storeys),
        guesses=_cards(guesses, storeys),
        sections=[*storey_sections(mesh, storeys, findings, None, heat), Section("Memory", remembered)],
    )


def _cards(
    findings: Sequence[Finding], storeys: list[Storey], is_named: bool = False, entries: Sequence[dict[str, Any]] = ()
) -> list[_Card]:
    """`is_named` puts each one's query first. `entries` are those of `result.json`, where there are any."""
    cards = []
    for finding, entry in zip(findings, entries or [finding.to_json() for finding in findings], strict=True):
        line = figures.finding_line(entry, storey_of(storeys, finding.position))
        cards.append(_Card(f"{finding.query}: {line}" if is_named else line, jpeg_address(finding.picture)))
    return cards


def _poses(estimate: Track, truth: Track, result: dict[str, Any]) -> str | None:
    if not estimate:
        return None
    from mavscout.report.trajectories import trajectories_svg

    summary = result.get("poses", {})
    return address(trajectories_svg(estimate, truth, summary.get("alignment"), summary.get("gaps", [])), "svg+xml")
