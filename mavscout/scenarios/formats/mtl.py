"""The MTL files that hold an OBJ file's materials."""

import re
from pathlib import Path

from mavscout.scenarios.formats.assets import Assets, read_text, with_decimal_points
from mavscout.scenarios.formats.pieces import Paint, painted

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(rf"-(imfchan|type|colorspace)\s+\S+\s+|-([a-z]+)((?:\s+(?:{_NUMBER}|on|off)(?=\s))+)\s+")


def read_materials(libraries: list[str], folder: Path, assets: Assets) -> dict[str, Paint] | None:
    """By name, or None without any file. A `mtllib` line names one file, perhaps with spaces, or several."""
    lines = (re.sub(r"(?i)(?<=\.mtl)\s+#.*", "", line) for line in libraries)
    materials = None
    for name in dict.fromkeys(name for line in lines for name in re.split(r"(?i)(?<=\.mtl) +", line)):
        file = assets.find(name.strip('"'), folder)
        if not (file and file.is_file() and file.stat().st_size):
            assets.warn("plain colours stand in for missing material files", name)
            continue
        materials = materials or {}
        for block in re.split(r"(?m)^[ \t]*newmtl[ \t]+", with_decimal_points(read_text(file), r"Kd\s+\d+,\d+\s"))[1:]:
            title = block.partition("\n")[0].replace("\t", " ").strip()
            materials[title] = _paint(block, file.parent, assets)
            materials.setdefault(uncommented(title), materials[title])
    return materials


def uncommented(text: str) -> str:
    """A `#` after a space starts a comment, unless a number follows it, as in 3ds Max's `Material #25`."""
    return re.sub(r"\s+#(?!\d).*", "", text)


def _paint(block: str, folder: Path, assets: Assets) -> Paint:
    """One number after `Kd` is a grey. `map_Kd` may scale (`-s`) and offset (`-o`) its texture."""
    found = re.search(rf"(?mi)^\s*Kd((?:[ \t]+{_NUMBER})+)", block)
    colour = [float(word) for word in found[1].split()] if found else [0.7]
    colour = colour if len(colour) >= 3 else colour[:1] * 3
    if (image := re.search(r"(?mi)^\s*map_Kd[ \t]+(.*\S)", block)) is None:
        return Paint(painted(colour))
    name, options = uncommented(image[1]), {}
    while option := _OPTION.match(name):
        options[option[2]] = (option[3] or "").split()
        name = name[option.end() :]
    repeats = [float(word) for word in [*options.get("s", ()), "1", "1"][:2]]
    offset = [float(word) for word in [*options.get("o", ()), "0", "0"][:2]]
    return Paint(painted(colour, assets.texture(name.strip('"'), folder)), repeats, offset)
