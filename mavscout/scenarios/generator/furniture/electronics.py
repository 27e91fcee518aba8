"""Screens and computers."""

from numpy.random import Generator

from mavscout.scenarios.generator.modelling import pictures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import BLACK, paint, pick, printed
from mavscout.scenarios.generator.modelling.shapes import box, panel, sheet, span, unit_uv
from mavscout.scenarios.scene import Material, Part


def computer(rng: Generator) -> Group:
    """A monitor, a keyboard and a mouse, to stand on a desk."""
    screen = _screen(rng.uniform(0.52, 0.62), 0.13, printed(pictures.desktop(rng), emissive=True))
    keys = sheet([[0.2, -0.2]], [[0.56], [0.43]], 0.019, printed(pictures.keys()), unit_uv(2, 2))
    keyboard = [
        box(span(0.42), (0.42, 0.57), (0, 0.016), BLACK),
        keys,
        box(span(0.06, -0.31), (0.45, 0.55), (0, 0.028), BLACK),
    ]
    return item("monitor", moved(screen, y=0.18)) + item("keyboard", keyboard)


def television(rng: Generator) -> Group:
    picture = pick(rng, [paint("262c36", gloss=1.0), printed(pictures.landscape(rng), emissive=True)])
    return item("television", moved(_screen(rng.uniform(0.95, 1.2), 0.08, picture), y=0.2))


def _screen(width: float, lift: float, picture: Material) -> list[Part]:
    """A 16:9 screen on a stand, `lift` metres above its foot."""
    top = lift + width * 9 / 16
    return [
        box(span(0.4 * width), span(0.18), (0, 0.014), BLACK),
        box(span(0.06), (-0.045, -0.015), (0.014, lift + 0.12), BLACK, "bottom"),
        box(span(width), span(0.03), (lift, top), BLACK),
        panel(span(width - 0.036), 0.017, (lift + 0.022, top - 0.018), picture),
    ]
