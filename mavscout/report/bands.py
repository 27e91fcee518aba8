"""The paper's figure: completeness, RMSE and volume over time, a row for each query and a colour for each agent."""

import io
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

_DASHES = ("-", "--", ":", "-.")
_COLOURS = 10
CURVES = {"completeness": "completeness (%)", "rmse": "RMSE (cm)", "volume_seen": "free volume seen (%)"}
"""Each one's label. It is drawn at 100 times its value."""


class Band(NamedTuple):
    """A metric's 10th, 50th and 90th percentiles over flights, at each of (n,) times (s)."""

    times: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray


@matplotlib.rc_context({"text.parse_math": False, "text.usetex": False})
def bands_png(panels: Mapping[str, Mapping[str, Mapping[str, Band]]]) -> bytes:
    """`panels[query][curve][agent]` is a band. Every query has the same curves."""
    agents = dict.fromkeys(agent for curves in panels.values() for bands in curves.values() for agent in bands)
    styles: dict[str, dict[str, Any]] = {
        agent: {"color": f"C{n % _COLOURS}", "linestyle": _DASHES[n // _COLOURS % len(_DASHES)]}
        for n, agent in enumerate(agents)
    }
    legend_columns = max(min(len(agents), 100 // max(map(len, agents), default=1), 4), 1)
    figure = Figure(figsize=(10, 0.5 + 2.8 * len(panels) + 0.22 * len(agents) / legend_columns), layout="constrained")
    for row, (query, curves) in enumerate(panels.items()):
        for column, (curve, bands) in enumerate(curves.items()):
            axes = figure.add_subplot(len(panels), len(curves), len(curves) * row + column + 1)
            for agent, style in styles.items():
                if agent in bands:
                    times, low, median, high = bands[agent]
                    axes.fill_between(times, 100 * low, 100 * high, color=style["color"], alpha=0.18, linewidth=0)
                    axes.plot(times, 100 * median, **style)
            end = max(band.times[-1] for band in bands.values())
            axes.set(
                title=_short(query, 100 // len(curves)), xlabel="flight time (s)", ylabel=CURVES[curve], xlim=(0, end)
            )
            axes.set_ylim(0, None if curve == "rmse" else 100)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [f" {_short(agent, 100)}" for agent in agents]  # a leading underscore would hide a label
    figure.legend(handles, labels, loc="outside upper center", ncols=legend_columns, frameon=False)
    png = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    return png.getvalue()


def _short(text: str, width: int) -> str:
    first, *rest = textwrap.wrap(text, width)
    return f"{first}..." if rest else first
