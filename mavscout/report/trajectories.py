"""The plot of an estimated trajectory beside the true one."""

import numpy as np
from matplotlib.figure import Figure

from mavscout.core.pose import Track
from mavscout.evaluation.trajectories import Alignment, align_positions
from mavscout.report.curves import as_svg

_TRUE = "#9aa0a8"
_ESTIMATED = "#1469e6"
_LOST = "#e12846"


def trajectories_svg(estimate: Track, truth: Track, alignment: Alignment | None, gaps: list[list[float]]) -> bytes:
    """Without an `alignment` there is no truth to compare with, and height takes the place of the error."""
    times = np.array(list(estimate))
    positions = np.array([pose.position for pose in estimate.values()])
    figure = Figure(figsize=(10, 4), layout="constrained")
    path, over_time = figure.subplots(1, 2)
    if alignment is None:
        over_time.plot(times - times[0], positions[:, 2], color=_ESTIMATED)
        over_time.set(ylabel="z (m)", title="Height")
    else:
        positions = align_positions(estimate, truth, alignment).apply(positions)
        true = np.array([truth[time].position if time in truth else [np.nan] * 3 for time in estimate])
        path.plot(*np.array([pose.position[:2] for pose in truth.values()]).T, color=_TRUE, lw=3, label="true")
        over_time.plot(times - times[0], 100 * np.linalg.norm(positions - true, axis=1), color=_ESTIMATED)
        over_time.set(ylabel="error (cm)", ylim=(0, None), title=f"Error of position, after {alignment} alignment")
    gap_indices = np.searchsorted(times, [start for start, _ in gaps]).astype(int)
    broken = np.insert(positions, gap_indices, np.nan, axis=0)  # a NaN breaks the line
    path.plot(*broken[:, :2].T, color=_ESTIMATED, lw=1, label="estimated")
    path.set(xlabel="x (m)", ylabel="y (m)", title="The camera's path")
    path.axis("equal")
    path.legend(frameon=False)
    for start, end in gaps:
        over_time.axvspan(start - times[0], end - times[0], color=_LOST, alpha=0.3)
    over_time.set(xlabel="time (s); red where tracking was lost" if gaps else "time (s)")
    return as_svg(figure)
