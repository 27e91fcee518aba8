"""`mavscout eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Scale, Settings, Target, Up, print_table


def evaluate(
    file: Annotated[
        Path,
        Argument(help="A mesh or a camera's path (.tum) in the world frame; or a map's folder, with its language."),
    ],
    truth: Annotated[str, Option(metavar="SCENE", help="The scene that it should match.")],
    target: Target = None,
    up: Up = None,
    scale: Scale = None,
    as_json: Json = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Score a mesh or a camera's path against a scene."""
    from mavscout.config import RunConfig
    from mavscout.core.errors import InputError
    from mavscout.core.settings import gather
    from mavscout.evaluation.meshes import evaluate_map, evaluate_mesh
    from mavscout.evaluation.paths import SUFFIXES, evaluate_path
    from mavscout.mapping.files import load_map
    from mavscout.report.figures import metric_rows
    from mavscout.scenarios.mesh_files import read_mesh

    parsed = RunConfig.parse(gather(config, settings or [], {"scene": truth, "up": up, "scale": scale}))
    if file.suffix.lower() in SUFFIXES:
        if target:
            raise InputError("a path is scored for the whole scene; leave out --target")
        _print_path(file, evaluate_path(file, parsed, parsed.evaluation), as_json)
        return
    target = target or parsed.target
    if file.is_dir() or file.suffix == ".npz":
        score = evaluate_map(load_map(file), parsed, parsed.evaluation, target)
    else:
        score = evaluate_mesh(read_mesh(file), parsed, parsed.evaluation, target)._asdict()
    if as_json:
        print(json.dumps(score))
    else:
        print_table(metric_rows({target or "whole scene": score}))


def _print_path(file: Path, score: dict[str, Any], as_json: bool) -> None:
    from mavscout.report.figures import metric_rows, motion_rows, volume_rows

    for warning in score["warnings"]:
        print(f"warning: {file}: {warning}", file=sys.stderr)
    if as_json:
        print(json.dumps(score))
        return
    print_table(metric_rows({"whole scene": score}))
    for rows in (motion_rows(score), volume_rows(score["curve"])):
        print()
        print_table(rows)
