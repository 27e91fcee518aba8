"""The plot of completeness, RMSE and the volume seen over time."""

import io

import numpy as np
from matplotlib.figure import Figure


def curves_svg(curves: list[dict[str, float | None]], targets: list[str]) -> bytes:
    """From the rows of `curves.csv`: a line for the whole scene, and one for each target."""
    columns = {name: np.array([row[name] for row in curves], float) for name in curves[0]}
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    mapped, error, seen = figure.subplots(1, 3)
    for label, prefix in [("scene", ""), *((target, f"{target}.") for target in targets)]:
        (line,) = mapped.plot(columns["time"], 100 * columns[f"{prefix}completeness_observable"], label=label)
        mapped.plot(columns["time"], 100 * columns[f"{prefix}completeness"], ":", color=line.get_color())
        error.plot(columns["time"], 100 * columns[f"{prefix}rmse"], color=line.get_color())
    mapped.set(ylabel="mapped (%)", ylim=(0, 100), title="Surface: observable (solid), all (dotted)")
    error.set(ylabel="RMSE (cm)", ylim=(0, None), title="Error of the mesh")
    seen.plot(columns["time"], columns["cubic_metres_seen"])
    seen.set(ylabel="seen (m\u00b3)", ylim=(0, None), title="Free volume")
    if size := columns["cubic_metres_seen"][-1] / (curves[-1]["volume_seen"] or np.inf):
        seen.set_ylim(0, size)
        seen.secondary_yaxis("right", (lambda m3: 100 * m3 / size, lambda share: share * size / 100)).set_ylabel("%")
    mapped.legend(frameon=False, loc="lower right")
    for axes in (mapped, error, seen):
        axes.set(xlabel="flight time (s)", xlim=(0, None))
    return as_svg(figure)


def as_svg(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
