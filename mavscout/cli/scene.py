"""`mavscout scene`."""

import json
import os
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Scale, Settings, Up

_SOFTWARE = "mavscout scene"


def scene(
    name: Annotated[
        str | None,
        Argument(metavar="SCENE", help="A file or folder, or a generated one, as in maze:7. [default: home]"),
    ] = None,
    up: Up = None,
    scale: Scale = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.png", help="The picture. [default: a new <scene>-plan.png here]")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace an earlier plan at --out.")] = False,
    as_json: Json = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Show a scene's size, labels, rooms and start, and draw its plan."""
    from mavscout.config import RunConfig
    from mavscout.core.errors import InputError
    from mavscout.core.files import replacing
    from mavscout.core.settings import gather
    from mavscout.report.scene import facts, plan
    from mavscout.scenarios.load import load_scene
    from mavscout.scenarios.reachable import check_start, own_start
    from mavscout.scenarios.scene import Start

    parsed = RunConfig.parse(gather(config, settings or [], {"scene": name, "up": up, "scale": scale}))
    if out and out.suffix.lower() != ".png":
        raise InputError(f"--out must name a .png file; got {out}")
    if out and os.path.lexists(out) and not _is_plan(out):
        raise InputError(f"{out} exists, and is not an earlier plan, which is all that --force replaces")
    if out and out.exists() and not force:
        raise InputError(f"{out} exists; choose another --out, or add --force to overwrite it")
    loaded = load_scene(parsed.scene, parsed.up, parsed.scale)
    start = parsed.start if isinstance(parsed.start, Start) else own_start(loaded, parsed.robot.radius)
    shown = facts(loaded, start)
    try:
        if start:
            check_start(loaded, start, parsed.robot.radius)
    except InputError as error:  # the picture is what helps to mend it
        shown["warnings"].append(str(error))
    out = out or _new_picture(loaded.name)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        plan(loaded, start).savefig(file, format="png", metadata={"Software": _SOFTWARE})
    if as_json:
        print(json.dumps(shown | {"picture": str(out)}))
    else:
        _print(shown, out)


def _is_plan(path: Path) -> bool:
    from PIL import Image

    with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
        return image.info.get("Software") == _SOFTWARE and not path.is_symlink()
    return False


def _new_picture(name: str) -> Path:
    stem, number = f"{Path(name).stem.replace(':', '-')}-plan", 1
    path = Path(f"{stem}.png")
    while os.path.lexists(path):
        path = Path(f"{stem}-{(number := number + 1)}.png")
    return path


def _print(shown: dict[str, Any], picture: Path) -> None:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(name if count == 1 else f"{name} ({count})" for name, count in counts.items()) or "none"

    start = shown["start"]
    rows = {
        "size": "{:.2f} x {:.2f} x {:.2f} m, from {} to {}".format(*shown["size"], *shown["bounds"]),
        "triangles": f"{shown['triangles']:,}",
        "labels": counted(shown["labels"]),
        "rooms": counted(shown["rooms"]),
        "start": "({:.2f}, {:.2f}, {:.2f}), yaw {:.2f}".format(*start["position"], start["yaw"])
        if start
        else "none: there is no free place over a floor",
    }
    print(shown["scene"])
    for title, text in rows.items():
        print(textwrap.fill(text, 110, initial_indent=f"  {title:11}", subsequent_indent=" " * 13))
    print(f"  {'picture':11}{picture}")
    for warning in shown["warnings"]:
        print("warning:", warning, file=sys.stderr)
