"""The files that a sweep is run for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mavscout.core.errors import InputError
from mavscout.core.files import write_files
from mavscout.report.bands import CURVES, Band, bands_png
from mavscout.report.tables import Table, to_csv, to_latex, to_markdown
from mavscout.report.templates import TEMPLATES, address
from mavscout.sweep.conclusion import endings
from mavscout.sweep.flight import CURVE_POINTS
from mavscout.sweep.paths import ScoredPaths
from mavscout.sweep.plan import Flight
from mavscout.sweep.rows import Arm, Row, rows_of
from mavscout.sweep.spec import Sweep
from mavscout.sweep.statistics import band, is_measured
from mavscout.sweep.store import OUTPUTS, Record, check_outputs
from mavscout.sweep.summary import grouped, summarise, unscored_lines

MAX_PLOTTED = 24
"""Queries in the figure."""


class Report(NamedTuple):
    folder: Path
    rows: list[Row]
    remarks: list[str]
    tables: list[Table]
    """The ranking, and the means for each query."""


class NothingFlownError(InputError):
    """There is nothing to report yet."""


def write_outputs(
    folder: Path,
    sweep: Sweep,
    flights: Sequence[Flight],
    records: Mapping[str, Record],
    paths: ScoredPaths,
    caveats: Sequence[str] = (),
) -> Report:
    if not (flown := rows_of(flights, records)):
        raise NothingFlownError(f"{folder} holds no finished flight with these keys and scenes")
    rows = flown + paths.rows
    groups = grouped(rows)
    summary = summarise(groups, sweep.leading_times)
    conclusion = [*caveats, summary.verdict, *endings(flown), *paths.remarks]
    lines = [_setup_line(sweep, flights[0]), *unscored_lines(rows)]
    setups = dict.fromkeys(flight.setup for flight in flights)
    lines += dict.fromkeys(f"{setup.scene}: {warning}" for setup in setups for warning in setup.source.warnings)
    if lacking := sum(flight.name not in records for flight in flights):
        conclusion.insert(0, f"Unfinished: {lacking} of {len(flights)} flights are still to be flown.")
    if len(groups) > MAX_PLOTTED:
        lines.append(f"The figure shows the first {MAX_PLOTTED} of {len(groups)} queries.")
    curves = [curve for curve in CURVES if is_measured(rows, curve)]
    if "time_to_98" in sweep.leading_times:
        curves.sort(key=lambda curve: curve != "volume_seen")
    figure = bands_png({subject: _bands(arms, curves) for subject, arms in list(groups.items())[:MAX_PLOTTED]})
    page = TEMPLATES.get_template("report/sweep.html").render(
        name=sweep.name,
        conclusion=conclusion,
        lines=lines,
        tables=summary.main,
        pairs=summary.pairs,
        figure=address(figure, "png"),
        failures=[row.cells for row in rows if row.failed],
    )
    remarks = conclusion + lines
    tables = summary.main + summary.pairs
    contents = (
        to_csv([row.cells for row in rows]).encode(),
        to_markdown(sweep.name, remarks, tables).encode(),
        to_latex(remarks, tables).encode(),
        figure,
        page.encode(),
    )
    check_outputs(folder)
    write_files(folder, dict(zip(OUTPUTS, contents, strict=True)))
    return Report(folder, rows, remarks, summary.main)


def _bands(arms: dict[Arm, list[Row]], curves: list[str]) -> dict[str, dict[str, Band]]:
    return {curve: {str(arm): band(rows, curve, CURVE_POINTS) for arm, rows in arms.items()} for curve in curves}


def _setup_line(sweep: Sweep, flight: Flight) -> str:
    config = flight.setup.configs[0]
    scenes = ", ".join(Path(scene).name for scene in sweep.scenes) if len(sweep.scenes) <= 6 else len(sweep.scenes)
    perception = config.perception.model if config.perception.mode == "model" else config.perception.mode
    shared = {
        "duration": f"Duration: {config.duration:g} s.",
        "noise.enabled": f"Depth noise: {'on' if config.noise.enabled else 'off'}.",
        "perception.mode perception.model": f"Perception: {perception}.",
    }
    swept = {
        name for path in sweep.axes for keys in shared for name in keys.split() if f"{name}.".startswith(f"{path}.")
    }
    facts = [text for keys, text in shared.items() if not swept.intersection(keys.split())]
    starts = "drawn from the seed, out of sight of every target" if sweep.draws_starts else "as `start` says"
    return " ".join([f"Scenes: {scenes}. Seeds: {len(sweep.seeds)}.", *facts, f"Starts: {starts}."])
