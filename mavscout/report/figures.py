"""A result's numbers as text, for the report and the terminal alike."""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from mavscout.core.words import label_of

ENDINGS = {
    "explored": "nothing was left to see",
    "found": "what was asked for was found",
    "mapped": "what was found was mapped",
    "budget": "it was home in time",
    "timeout": "the time ran out",
    "collision": "the drone hit something",
    "blocked": "the drone could not get through to all that was unseen",
    "stuck": "the drone had no room to move",
    "lost": "the drone no longer knew where it was",
    "interrupted": "it was stopped",
}
_POSE_COUNTS = {"tracked": "frames tracked", "lost": "lost", "loops": "loop closures", "corrections": "corrections"}
_MAX_GAPS = 5
_MAX_OPENINGS = 8
_CURVE_ROWS = 8
_PLURALS = (
    (r"(?<=[^aeiou])y$", "ies"),
    (r"(?<=l)f$", "ves"),
    (r"(ss|us|x|ch|sh)$", r"\1es"),
    (r"s$", "s"),
    (r"$", "s"),
)
"""The first ending that fits is replaced."""


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _length(value: float | None) -> str:
    return "-" if value is None else f"{100 * value:.1f} cm"


def _time(value: float | None) -> str:
    return "never" if value is None else f"{value:.0f} s"


def _in(unit: str, digits: int = 2) -> Callable[[float | None], str]:
    return lambda value: "-" if value is None else f"{value:.{digits}f} {unit}"


class MetricFormat(NamedTuple):
    """How one metric is headed, and how its value is written."""

    title: str
    format: Callable[[Any], str]


METRICS = {
    "completeness_observable": MetricFormat("observable surface mapped", _share),
    "completeness": MetricFormat("all surface mapped", _share),
    "rmse": MetricFormat("RMSE", _length),
    "mean_time_to_map": MetricFormat("mean time to map", _time),
    "time_to_90": MetricFormat("time to 90%", _time),
    "volume_seen": MetricFormat("free volume seen", _share),
    "cubic_metres_seen": MetricFormat("cubic metres seen", _in("m\u00b3", 0)),
    "time_to_98": MetricFormat("time to 98% of the volume", _time),
    "time_to_finish": MetricFormat("time to finish", _time),
    "time_to_half": MetricFormat("time to half", _time),
    "time_to_find": MetricFormat("time to find", _time),
    "mean_accuracy": MetricFormat("mAcc", _share),
    "weighted_iou": MetricFormat("f-mIoU", _share),
    "precision": MetricFormat("precision of findings", _share),
    "recall": MetricFormat("recall of findings", _share),
    "instances": MetricFormat("instances", str),
    "true_findings": MetricFormat("true findings", str),
    "false_findings": MetricFormat("false findings", str),
    "path_length": MetricFormat("path length", _in("m", 0)),
    "min_clearance": MetricFormat("least clearance", _length),
}


def metric_rows(columns: dict[str, dict[str, Any]]) -> list[list[str]]:
    """A heading, then a row for each metric that any column has."""
    rows = [
        [title, *(show(metrics[name]) if name in metrics else "" for metrics in columns.values())]
        for name, (title, show) in METRICS.items()
        if any(name in metrics for metrics in columns.values())
    ]
    return [["", *columns], *rows]


def motion_rows(score: dict[str, Any]) -> list[list[str]]:
    """How fast a path was really flown."""
    units = {"speed": "m/s", "acceleration": "m/s\u00b2", "yaw_rate": "rad/s"}
    rows = [
        [name.replace("_", " "), *(_in(unit)(score[f"{name}_{peak}"]) for peak in ("p95", "max"))]
        for name, unit in units.items()
    ]
    return [["", "95th percentile", "greatest"], *rows]


def volume_rows(curve: list[dict[str, float]]) -> list[list[str]]:
    """A few points of a curve of the volume seen, with its last."""
    points = curve[:: -math.ceil(len(curve) / _CURVE_ROWS)][::-1]
    columns = {name: METRICS[name] for name in ("volume_seen", "cubic_metres_seen")}
    rows = [[_time(point["time"]), *(show(point[name]) for name, (_, show) in columns.items())] for point in points]
    return [["after", *(title for title, _ in columns.values())], *rows]


def run_rows(result: dict[str, Any]) -> list[list[str]]:
    return metric_rows({"whole scene": result["scene"], **result["targets"]})


def headlines(result: dict[str, Any]) -> list[str]:
    """What a run found of each thing that was asked for; or else how much it mapped."""
    lines = [_found_line(label, metrics) for label, metrics in result["targets"].items() if "true_findings" in metrics]
    lines += _unscored_lines(result)
    mapped = _share(result["scene"]["completeness_observable"])
    return (lines or [f"Mapped {mapped} of the surface that can be seen."]) + _opening_lines(result)


def _opening_lines(result: dict[str, Any]) -> list[str]:
    places = ["({:.1f}, {:.1f}, {:.1f})".format(*opening["position"]) for opening in result.get("openings", [])]
    if not places:
        return []
    more = f" and {len(places) - _MAX_OPENINGS} more" if len(places) > _MAX_OPENINGS else ""
    return [f"Left {_counted(len(places), 'opening')} to unseen space, at {', '.join(places[:_MAX_OPENINGS])}{more}."]


def _found_line(label: str, metrics: dict[str, Any]) -> str:
    true = metrics["true_findings"]
    false = metrics["false_findings"]
    total = max(metrics["instances"], true)  # one that cannot be mapped may yet be found
    line = f"Found {true} of {_counted(total, label.replace('_', ' '))}"
    if true:
        line += f", {'the first ' if true > 1 else ''}after {_time(metrics['time_to_find'])}"
    return f"{line}, with {_counted(false, 'false finding')}." if false else f"{line}."


def _unscored_lines(result: dict[str, Any]) -> list[str]:
    """For the queries whose findings no label says to be true or false."""
    counts = Counter({query: 0 for query in result["queries"] if label_of(query) in result["unscored"]})
    counts.update(finding["query"] for finding in result["findings"] if finding["true"] is None)
    return [
        f"{_counted(count, 'finding') if count else 'Nothing found'} for \u201c{query}\u201d."
        for query, count in counts.items()
    ]


def _counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    pattern, ending = next(rule for rule in _PLURALS if re.search(rule[0], noun))
    return f"{count} {re.sub(pattern, ending, noun, count=1)}"


def cause_of(status: str, ending: str | None) -> str:
    """What ended a flight, in words."""
    ending_says_more = status == "complete" or ending == "lost"
    return ENDINGS[ending or "explored"] if ending_says_more else ENDINGS[status]


def ending_line(status: str, ending: str | None) -> str:
    return f"{status.capitalize()}: {cause_of(status, ending)}"


def flight_line(result: dict[str, Any]) -> str:
    return (
        f"{ending_line(result['status'], result['ending'])} after {result['sim_seconds']:.0f} s and "
        f"{result['path_length']:.0f} m of flight ({result['sim_seconds'] / result['wall_seconds']:.1f} times real "
        f"time); closest approach {_length(result['min_clearance'])}."
    )


def setup_line(result: dict[str, Any]) -> str:
    run = result["run"]
    perception = {"model": run["encoder"], "oracle": "oracle (true labels)", "none": "none"}[run["perception"]]
    noise = "on" if run["depth_noise"] else "off"
    return f"{run['scene']}, agent {run['agent']}, seed {run['seed']}, depth noise {noise}, perception {perception}"


def remarks(result: dict[str, Any]) -> list[str]:
    asked = {label_of(query): query for query in result["queries"]}
    unscored = [f'"{asked.get(label, label)}" was not scored: {why}.' for label, why in result["unscored"].items()]
    warnings = [f"Warning: {warning}" for warning in result["run"]["scene_warnings"]]
    return [*error_lines(result), *warnings, *unscored, *pose_lines(result)]


def error_lines(result: dict[str, Any]) -> list[str]:
    return [f"Why it stopped: {result['error']}"] if "error" in result else []


def pose_lines(result: dict[str, Any]) -> list[str]:
    """Nothing, unless the poses were estimated."""
    poses = result.get("poses")
    if not poses:
        return []
    counts = [f"{poses[key]} {name}" for key, name in _POSE_COUNTS.items() if key in poses]
    lines = [f"Poses by {result['run']['poses']}: {', '.join(counts)}."]
    if "ate" in poses:
        relative = f"; RPE {_length(poses['rpe'])} over {poses['rpe_interval']:g} s" if poses["rpe"] is not None else ""
        lines.append(
            f"ATE {_length(poses['ate'])} after {poses['alignment']} alignment; "
            f"rotation error {math.degrees(poses['rotation_error']):.2f} degrees{relative}."
        )
    if gaps := poses.get("gaps"):
        spans = ", ".join(f"{start:.1f} to {end:.1f} s" for start, end in gaps[:_MAX_GAPS])
        more = f" and {len(gaps) - _MAX_GAPS} more times" if len(gaps) > _MAX_GAPS else ""
        lines.append(f"Warning: tracking was lost from {spans}{more}; those frames are not in the map.")
    return lines + poses.get("remarks", [])


def recording_lines(result: dict[str, Any]) -> list[str]:
    run = result["run"]
    return [
        f"{run['sequence']} ({run['layout']}), poses {run['poses']}, perception {run['encoder'] or 'none'}",
        f"{result['status'].capitalize()}: {result['frames']} frames in {result['wall_seconds']:.0f} s gave "
        f"{result['surface']:.0f} square metres of surface, {result['keyframes']} keyframes and "
        f"{result['segments']} segments.",
        *error_lines(result),
        *(f"Left out: {count}, {why}." for why, count in result["skipped"].items()),
        *([f"The map's origin is at {result['origin']} in the recording's world."] if "origin" in result else []),
        *pose_lines(result),
    ]


def finding_line(finding: dict[str, Any], storey: str = "") -> str:
    x, y, z = finding["position"]
    where = f" on {storey}" if storey else ""
    line = f"({x:.1f}, {y:.1f}, {z:.1f}){where}, score {finding['score']:.2f}"
    if finding.get("name", finding["query"]).casefold() != finding["query"].casefold():
        line = f"{finding['name']} at {line}"
    when = f", at {finding['time']:.0f} s" if "time" in finding else ""
    return line + when + {True: ", true", False: ", false", None: ""}[finding.get("true")]
